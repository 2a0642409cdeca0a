# promtool test rules alerts-test.yml. In each test, only pid 1 has the fault.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'tidemark_container_headroom_bytes{pid="1",main="a"}', values: 1000000000-8000000x100}
      - {series: 'tidemark_container_headroom_bytes{pid="2",main="slow"}', values: 1000000000-1000000x100}
      - {series: 'tidemark_container_headroom_bytes{pid="3",main="starting"}', values: _x64 1000000000-30000000x20}
    alert_rule_test:
      - {eval_time: 60m, alertname: JvmWillReachItsLimit, exp_alerts: []}
      - eval_time: 80m
        alertname: JvmWillReachItsLimit
        exp_alerts:
          - exp_labels: {severity: warning, pid: "1", main: a}
            exp_annotations: {summary: a will reach its memory limit within an hour at this rate., remedy: tidemark leaks 1}

  - interval: 1m
    input_series:
      - {series: 'tidemark_ledger_resident_bytes{pid="1",main="a",kind="malloc-retained"}', values: 400000000x60}
      - {series: 'tidemark_rss_bytes{pid="1",main="a"}', values: 1000000000x60}
      - {series: 'tidemark_ledger_resident_bytes{pid="2",main="large",kind="malloc-retained"}', values: 400000000x60}
      - {series: 'tidemark_rss_bytes{pid="2",main="large"}', values: 9000000000x60}
      - {series: 'tidemark_ledger_resident_bytes{pid="3",main="small",kind="malloc-retained"}', values: 40000000x60}
      - {series: 'tidemark_rss_bytes{pid="3",main="small"}', values: 100000000x60}
    alert_rule_test:
      - eval_time: 40m
        alertname: JvmRetainsFreedMalloc
        exp_alerts:
          - exp_labels: {severity: info, pid: "1", main: a, kind: malloc-retained}
            exp_annotations: {summary: Over a quarter of a is freed memory that malloc keeps., remedy: tidemark memory 1 --trim}

  - interval: 1m
    input_series:
      - {series: 'tidemark_ledger_resident_bytes{pid="1",main="a",kind="unattributed"}', values: 0+2000000x240}
      - {series: 'tidemark_ledger_resident_bytes{pid="2",main="warmed",kind="unattributed"}', values: 0+20000000x20 400000000x220}
      - {series: 'tidemark_ledger_resident_bytes{pid="3",main="spike",kind="unattributed"}', values: 0x170 900000000x20 0x50}
    alert_rule_test:
      - eval_time: 190m
        alertname: JvmUnattributedMemoryGrows
        exp_alerts:
          - exp_labels: {severity: warning, pid: "1", main: a, kind: unattributed}
            exp_annotations: {summary: Memory of no known owner keeps growing in a., remedy: tidemark leaks 1}

  - interval: 1m
    input_series:
      - {series: 'tidemark_heap_live_bytes{pid="1",main="a"}', values: 100000000+2000000x180}
      - {series: 'tidemark_heap_max_bytes{pid="1",main="a"}', values: 1000000000x180}
      - {series: 'tidemark_heap_live_bytes{pid="2",main="cache"}', values: 100000000+10000000x40 500000000x140}
      - {series: 'tidemark_heap_max_bytes{pid="2",main="cache"}', values: 1000000000x180}
      - {series: 'tidemark_heap_live_bytes{pid="3",main="full"}', values: 900000000x180}
      - {series: 'tidemark_heap_max_bytes{pid="3",main="full"}', values: 1000000000x180}
      - {series: 'tidemark_gc_pause_seconds_total{pid="1",main="a"}', values: 0+1x180}
      - {series: 'tidemark_gc_pause_seconds_total{pid="4",main="busy"}', values: 0+30x180}
    alert_rule_test:
      - eval_time: 130m
        alertname: JvmLiveHeapGrows
        exp_alerts:
          - exp_labels: {severity: warning, pid: "1", main: a}
            exp_annotations: {summary: "The live heap of a keeps growing, and will fill it within 12 hours.", remedy: tidemark leaks 1}
      - eval_time: 130m
        alertname: JvmHeapIsFull
        exp_alerts:
          - exp_labels: {severity: warning, pid: "3", main: full}
            exp_annotations: {summary: The heap of full leaves its collector too little room., remedy: tidemark memory 3}
          - exp_labels: {severity: warning, pid: "4", main: busy}
            exp_annotations: {summary: The heap of busy leaves its collector too little room., remedy: tidemark memory 4}
