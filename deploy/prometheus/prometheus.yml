global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: uncrowd
    authorization:
      credentials_file: /run/secrets/uncrowd_api_key
    static_configs:
      - targets: ["api:8000"] # one for each `uncrowd serve`, however many --workers it runs
