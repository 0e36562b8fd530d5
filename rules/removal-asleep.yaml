id: removal-asleep
priority: 20
root: task
confidence: possible
when: last_wait.kind == "sleep" and removal.task == last_wait.task.key
summary: >-
  {{ blocked }} is asleep in {{ last_wait.site }}, outside the remove callback of any client.
explanation: >-
  The removal waits for {{ last_wait.target.name or "something that cannot be followed" }}. It is
  no count that is known here, so no holder can be named. The stack shows which step it is in.
do:
  - Look again in a minute. If the stack is the same, the removal is stuck and not merely slow.
  - Report it to the maintainers of {{ root.module or "the RDMA core" }}, with this report.
do_not:
  - Kill {{ wait.task.label }}, or start the removal again. That only queues behind this one.
examples:
  fires:
    - {root: {kind: task}, removal: {task: 7}, last_wait: {kind: sleep, task: {key: 7}}}
  quiet:
    - {root: {kind: task}, removal: {task: 7}, last_wait: {kind: sleep, task: {key: 8}}}
