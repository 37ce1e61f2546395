global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts and the dashboard find the relays by this job's name.
  - job_name: hiroba
    static_configs:
      - targets: ["relay:9464"]
