# Alert rules for Prometheus. They expect the scrape job to be named worldd; see docs/monitoring.md.
groups:
  - name: worldd
    rules:
      - alert: WorlddDown
        expr: up{job="worldd"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Run `worldd status` on its machine, and read its log.
      - alert: WorlddReadOnly
        expr: worldd_read_only == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} refuses edits, since its disk is full or failing"
          description: Make room or mend the disk. It resumes by itself.
      - alert: WorlddUnreadableChunks
        expr: increase(worldd_chunks_unreadable_total[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} could not read some chunks"
          description: Run `worldd verify`.
      - alert: WorlddDiskLow
        expr: >-
          worldd_disk_free_bytes < 0.1 * worldd_disk_bytes
          or worldd_disk_free_bytes < 0.5 * worldd_disk_bytes and predict_linear(worldd_disk_free_bytes[6h], 86400) < 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanize }}B of disk left"
          description: That is under a tenth, or it will be gone within a day. Make room before edits are refused.
      - alert: WorlddRestarting
        expr: changes(process_start_time_seconds{job="worldd"}[30m]) > 2
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has started {{ $value }} times in 30 minutes"
          description: The log says why it ends. If it does not, look for the kernel's killer of large processes.
      - alert: WorlddRoomRestarted
        expr: increase(worldd_room_restarts_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A room on {{ $labels.instance }} has restarted from its last commit"
          description: The log has the panic or the failed write.
      - alert: WorlddTicksLate
        expr: rate(worldd_tick_overruns_total[5m]) / rate(worldd_tick_seconds_count[5m]) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the ticks on {{ $labels.instance }} are late"
          description: The dashboard and `worldd profile` show where the time goes.
      - alert: WorlddOverloaded
        expr: worldd_overload_level > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is at level {{ $value }} of overload"
          description: Players get less than they should. Lower players.max or view_radius, or add cores.
      - alert: WorlddCommitsSlow
        expr: histogram_quantile(0.99, rate(worldd_commit_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Commits on {{ $labels.instance }} take up to {{ $value | humanizeDuration }}"
          description: Players wait that long for each edit's answer. Look at the disk.
      - alert: WorlddFilesLow
        expr: process_open_fds{job="worldd"} > 0.8 * process_max_fds{job="worldd"}
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is near its limit of open files"
          description: Raise it, with LimitNOFILE under systemd.
      - alert: WorlddRefusing
        expr: sum without (reason) (rate(worldd_refused_connections_total[5m])) > 1 or rate(worldd_refused_logins_total[5m]) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps turning clients away"
          description: It is full, or somebody floods it.
      - alert: WorlddBackupFailed
        expr: increase(worldd_backup_failures_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A backup of {{ $labels.instance }} has failed"
          description: The log has the cause.
      # For a daily backup. The look back covers a daemon that has restarted since its last one.
      - alert: WorlddBackupOld
        expr: time() - (max_over_time(worldd_backup_timestamp_seconds[7d]) > 0) > 26 * 3600
        labels: { severity: warning }
        annotations:
          summary: "The last backup of {{ $labels.instance }} is {{ $value | humanizeDuration }} old"
          description: Run `worldd backup`, and check the schedule.
      - alert: WorlddCertificateExpiring
        expr: (worldd_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The certificate of {{ $labels.instance }} has {{ $value | humanizeDuration }} left"
          description: Renew it.
