FROM python:3.15-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client bubblewrap \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip install --no-cache-dir "/source[team]" \
    && rm -r /source \
    && useradd --create-home skillreview \
    && install -d -o skillreview -m 700 /data

USER skillreview
ENV SKILLREVIEW_HOME=/data
EXPOSE 8765
ENTRYPOINT ["skillreview"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
