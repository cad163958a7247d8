"""The embedded Postgres and Airflow, for one person on one machine."""
