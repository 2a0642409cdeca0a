groups:
  - name: tidemark
    rules:
      # The offset keeps a JVM that has only just started from firing it.
      - alert: JvmWillReachItsLimit
        expr: predict_linear(tidemark_container_headroom_bytes[30m], 3600) <= 0 and tidemark_container_headroom_bytes offset 30m
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.main }} will reach its memory limit within an hour at this rate."
          remedy: "tidemark leaks {{ $labels.pid }}"

      - alert: JvmRetainsFreedMalloc
        expr: >
          tidemark_ledger_resident_bytes{kind="malloc-retained"} > 256 * 2^20
          and ignoring (kind) tidemark_ledger_resident_bytes{kind="malloc-retained"} > ignoring (kind) 0.25 * tidemark_rss_bytes
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Over a quarter of {{ $labels.main }} is freed memory that malloc keeps."
          remedy: "tidemark memory {{ $labels.pid }} --trim"

      # The lowest points are compared, so that what comes and goes does not count.
      - alert: JvmUnattributedMemoryGrows
        expr: >
          min_over_time(tidemark_ledger_resident_bytes{kind="unattributed"}[30m])
          - min_over_time(tidemark_ledger_resident_bytes{kind="unattributed"}[30m] offset 1h) > 64 * 2^20
          and tidemark_ledger_resident_bytes{kind="unattributed"} offset 2h
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Memory of no known owner keeps growing in {{ $labels.main }}."
          remedy: "tidemark leaks {{ $labels.pid }}"

      # The lowest points are compared, and the rise has to go on, so that a cache which has filled does not count.
      - alert: JvmLiveHeapGrows
        expr: >
          min_over_time(tidemark_heap_live_bytes[30m]) - min_over_time(tidemark_heap_live_bytes[30m] offset 30m)
          > 0.02 * tidemark_heap_max_bytes
          and predict_linear(tidemark_heap_live_bytes[1h], 12 * 3600) > tidemark_heap_max_bytes
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The live heap of {{ $labels.main }} keeps growing, and will fill it within 12 hours."
          remedy: "tidemark leaks {{ $labels.pid }}"

      - alert: JvmHeapIsFull
        expr: tidemark_heap_live_bytes > 0.85 * tidemark_heap_max_bytes or rate(tidemark_gc_pause_seconds_total[5m]) > 0.3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The heap of {{ $labels.main }} leaves its collector too little room."
          remedy: "tidemark memory {{ $labels.pid }}"
