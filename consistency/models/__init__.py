"""The back ends, behind one small protocol."""

from consistency.privacy import switch_off_telemetry

switch_off_telemetry()
