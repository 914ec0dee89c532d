global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: freshet
    static_configs:
      - targets: ["freshet:7070"]
