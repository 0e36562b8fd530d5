id: acme-keeps-its-ids
priority: 80
root: kernel_cm_ids
when: root.module == "acme_fs" and root.state == "DEVICE_REMOVAL"
summary: >-
  {{ blocked }} is blocked by {{ root.count | plural("connection id") }} of AcmeFS.
at_fault: kernel consumer
explanation: AcmeFS before 4.2 ignores the removal of a device.
do:
  - Run `acmectl detach {{ device }}`.
do_not:
  - Unload acme_fs.
references:
  - Acme support note 1432
examples:
  fires:
    - root: {kind: kernel_cm_ids, module: acme_fs, state: DEVICE_REMOVAL}
  quiet:
    - root: {kind: kernel_cm_ids, module: rpcrdma, state: DEVICE_REMOVAL}
