"""What the DAG files share: forms, the way a task reaches the workspace, and alerts."""
