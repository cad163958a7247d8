"""English words that end a noun phrase, or that are too general to be a term by themselves."""

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _listed("a an the this these those its their his her our your each every any some such")
PREPOSITIONS = _listed("by as to in into for from with on at under of through between about")
AUXILIARIES = _listed("is are was were be been being has have had also")
MODALS = _listed("can could may might must shall should will would")
SUBJECTS = _listed("it they we which that who")

# scikit-learn's list holds some good nouns and adjectives.
_CONTENT = "amount back bill bottom fire front full interest mill name part side system thick thin top empty per"
_CONTENT += " first third one two three four five six eight nine ten twelve"
_EVALUATIONS = """additional additionally aforementioned available basic broad broader certain common comprehensive
crucial different distinct diverse essential following fundamental furthermore important key main multiple notable
numerous overall overarching particular primary respective significant similar typical unique useful various vast
vital wide like just including regarding concerning unlike versus i.e e.g does did doing based according related"""
FUNCTION_WORDS = (ENGLISH_STOP_WORDS - _listed(_CONTENT)) | _listed(_EVALUATIONS)

_VERBS = """allow analyze appear apply associate become begin belong bring call categorize characterize classify
combine compare comprise consider consist constitute contain continue contribute convey cover create define
demonstrate denote depend describe determine distinguish divide emphasize employ enable encompass ensure establish
examine exhibit exist explain explore express extend facilitate fall follow give help highlight identify illustrate
imply include indicate introduce involve know lead make mean mention observe occur offer perform pertain play provide
quantify recognize refer reflect relate rely remain represent require reveal serve share showcase signify specify
suggest take underscore understand use utilize vary"""


def _forms(verb: str) -> set[str]:
    stem = verb.removesuffix("e")
    changed = f"{verb[:-1]}i" if verb.endswith("y") else stem
    return {
        verb,
        f"{verb}s",
        f"{changed}es",
        f"{changed}ed",
        f"{stem}ing",
        f"{verb}{verb[-1]}ed",
        f"{verb}{verb[-1]}ing",
    }


VERBS = frozenset({"known", "given", "taken", "understood", "found", "seen"}.union(*map(_forms, _VERBS.split())))

# In the singular, as `text.words` gives them.
GENERAL_NOUNS = _listed(
    """ability application approach area array aspect case category characteristic class classification complexity
    component concept context detail difference distinction diversity domain element example fact factor feature field
    form foundation framework function group hierarchy importance information insight instance kind level list means
    method nature need nuance number part phenomenon point process property purpose range realm relation relationship
    result role scope set significance structure study subcategory subclass subset subtype term thing time type
    understanding use value variant variation variety way work world"""
)
