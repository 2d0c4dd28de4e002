# Every node needs nearkin with its `ray` and `postgres` extras, and NEARKIN_DATABASE_URL in its environment.
http_options:
  host: 127.0.0.1 # 0.0.0.0 to serve other machines
  port: 8000

logging_config:
  enable_access_log: false # Ray's lines can quote paths, and a path can hold a person's name

applications:
  - name: nearkin
    import_path: nearkin.api.cluster:application
    runtime_env:
      env_vars:
        NEARKIN_THREADS: "1"
    deployments:
      - name: nearkin
        max_ongoing_requests: 16
        max_queued_requests: 256
        ray_actor_options:
          num_cpus: 1
        autoscaling_config:
          min_replicas: 2
          max_replicas: 16
          target_ongoing_requests: 4
