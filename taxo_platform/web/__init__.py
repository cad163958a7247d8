"""The curator's pages, as a plugin of Airflow's web interface."""
