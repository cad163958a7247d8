"""The Python interface. The command line, the DAGs and the pages are thin fronts on it.

The steps that need a model are imported by their methods, so that the others start without torch.
"""

from taxo_platform.store.runs import Origin
from taxo_platform.workspace.generation import Generation
from taxo_platform.workspace.learning import Learning
from taxo_platform.workspace.operations import Operations
from taxo_platform.workspace.review import Review
from taxo_platform.workspace.sources import Sources

__all__ = ["Origin", "Workspace"]


class Workspace(Sources, Generation, Learning, Review, Operations):
    """One store and its models. `**options` are the fields of `ModelOptions`, such as `effort` and `seed`.

    With `confined`, paths and URLs are held to the allowed folders and hosts, as for input from a form.
    """
