# Keeps space for 64 more rooms, which is one relay's worth, on 2 to 100 relays.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: hiroba
spec:
  fleetName: hiroba
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 64
      minCapacity: 128
      maxCapacity: 6400
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
