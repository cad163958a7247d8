# One image for Airflow's services and for both kinds of worker. The torch that pip takes runs on a CPU or a GPU.
FROM python:3.11-slim-bookworm

COPY constraints.txt pyproject.toml README.md /source/
COPY taxo_platform /source/taxo_platform
COPY dags /source/dags
COPY sql /source/sql
COPY examples /source/examples
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[production]'

ENV AIRFLOW_HOME=/opt/airflow \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/airflow/dags \
    TAXO_HOME=/var/lib/taxo/home \
    HF_HOME=/var/lib/taxo/downloads

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 50000 --create-home taxo \
    && install -d -o taxo -g taxo /opt/airflow /opt/airflow/logs /var/lib/taxo /var/lib/taxo/models "$HF_HOME" \
    && ln -s "$(taxo dags)" /opt/airflow/dags

USER taxo
WORKDIR /home/taxo
CMD ["taxo", "--help"]
