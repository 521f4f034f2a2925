# Ten pods of ten bots fill one server. For a larger match, raise --count here, and --max-players in the Fleet.
apiVersion: batch/v1
kind: Job
metadata:
  name: tickwire-bots
spec:
  completions: 10
  parallelism: 10
  completionMode: Indexed
  backoffLimitPerIndex: 0 # a swarm that fails is a result: it is not run again, and the others go on
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: bots
          image: registry.example/tickwire
          args:
            - bots
            - $(SERVER)
            - --count=10
            - --ramp=10s
            - --duration=5m
            - --token-key=/keys/token.key
            - --json
          env:
            - name: SERVER
              valueFrom:
                configMapKeyRef: {name: tickwire-bots, key: server}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
      securityContext:
        fsGroup: 65532
      volumes:
        - name: keys
          secret: {secretName: tickwire, defaultMode: 0440}
