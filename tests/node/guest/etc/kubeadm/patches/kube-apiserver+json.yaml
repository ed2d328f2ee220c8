# A TLS handshake every second is costly under emulation. The probes that can kill are unchanged.
- {op: replace, path: /spec/containers/0/readinessProbe/periodSeconds, value: 30}
