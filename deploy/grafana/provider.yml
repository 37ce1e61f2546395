apiVersion: 1
providers:
  - name: Hiroba
    type: file
    options:
      path: /etc/grafana/dashboards
