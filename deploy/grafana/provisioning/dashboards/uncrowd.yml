apiVersion: 1
providers:
  - name: uncrowd
    type: file
    options:
      path: /etc/grafana/dashboards
