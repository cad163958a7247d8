-- Run once by psql as a superuser. The store and Airflow each get a database, and a role that cannot open the other's.
\getenv taxo_password TAXO_DATABASE_PASSWORD
\getenv airflow_password AIRFLOW_DATABASE_PASSWORD

CREATE ROLE taxo_owner LOGIN PASSWORD :'taxo_password';
CREATE ROLE airflow LOGIN PASSWORD :'airflow_password';
CREATE DATABASE taxo OWNER taxo_owner;
CREATE DATABASE airflow OWNER airflow;
REVOKE CONNECT ON DATABASE taxo, airflow FROM PUBLIC;

\connect taxo
CREATE EXTENSION vector;
