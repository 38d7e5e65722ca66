"""What the pilot sees of the world."""

from math import atan2, degrees, hypot, sin, sqrt
from operator import attrgetter
from typing import Any

from knomic.interfaces.air_combat.cockpit import IDLE_RPM
from knomic.interfaces.air_combat.combat import MISSILE_SPEED
from knomic.interfaces.air_combat.enemy import Enemy
from knomic.interfaces.air_combat.geometry import FEET_PER_MILE, HOUR, bearing, turn_between
from knomic.interfaces.air_combat.world import World
from knomic.interfaces.domain import Value


def read(world: World) -> dict[str, Any]:
    """Every parameter, and every sensor that has a value."""
    inputs = world.briefing.params.copy()
    inputs.update(_flight(world))
    inputs.update(_systems(world))
    inputs.update(_weapons(world))
    return inputs


def _flight(world: World) -> dict[str, Value]:
    aircraft, cockpit, briefing = world.aircraft, world.cockpit, world.briefing
    noise = briefing.noise.random
    x, y, altitude, speed = aircraft.x, aircraft.y, aircraft.altitude, aircraft.speed
    warmth = 1.0 - 6.876e-6 * altitude  # the standard atmosphere's temperature, as a share of sea level's
    ground_speed = hypot(aircraft.east_speed, aircraft.north_speed)
    to_waypoint = bearing(briefing.waypoint[0] - x, briefing.waypoint[1] - y)
    return {
        "mission-time": world.time,
        "position.east": x,
        "position.north": y,
        "altitude": altitude,
        "heading": aircraft.heading,
        "track": bearing(aircraft.east_speed, aircraft.north_speed) if ground_speed else aircraft.heading,
        "speed": speed,
        "ground-speed": ground_speed,
        "indicated-speed": speed * warmth**2.128,
        "mach": speed / (661.5 * sqrt(warmth)),
        "climb-rate": aircraft.climb_rate,
        "pitch": aircraft.pitch,
        "roll": aircraft.roll,
        "turn-rate": aircraft.turn_rate,
        "g-load": aircraft.g_load,
        "angle-of-attack": aircraft.angle_of_attack,
        "on-ground": aircraft.on_ground,
        "autopilot.heading": cockpit.heading,
        "autopilot.altitude": cockpit.altitude,
        "autopilot.speed": cockpit.speed,
        "wind.direction": (briefing.wind_from + 10.0 * noise() - 5.0) % 360.0,
        "wind.speed": briefing.wind_speed * (0.9 + 0.2 * noise()),
        "air.temperature": 288.15 * warmth - 273.65 + noise(),
        "air.pressure": briefing.params["altimeter-setting"] * warmth**5.256,
        "cabin-altitude": 0.4 * altitude,
        "waypoint.range": world.waypoint_range,
        "waypoint.bearing": to_waypoint,
        "waypoint.off-nose": abs(turn_between(aircraft.heading, to_waypoint)),
        "base.range": hypot(x, y),
        "base.bearing": bearing(-x, -y),
    }


def _systems(world: World) -> dict[str, Value]:
    cockpit, now, throttle = world.cockpit, world.time, world.aircraft.throttle
    noise = world.briefing.noise.random
    spool = cockpit.engine.progress(now)
    rpm = IDLE_RPM * spool + (100.0 - IDLE_RPM) * throttle
    return {
        "engine.status": cockpit.engine.stage(now),
        "engine.rpm": rpm,
        "engine.throttle": throttle,
        "engine.temperature": 12.0 + 9.0 * rpm + 6.0 * noise(),
        "engine.oil-pressure": rpm * (0.58 + 0.04 * noise()),
        "engine.vibration": 0.1 * rpm * noise(),
        "fuel.quantity": cockpit.fuel,
        "fuel.flow": world.fuel_flow,
        "avionics.status": cockpit.avionics.stage(now),
        "datalink.status": cockpit.datalink.stage(now),
        "datalink.signal": -80.0 + 20.0 * noise(),
        "tower.clearance": cockpit.clearance.stage(now),
        "gear": cockpit.gear,
        "flaps": cockpit.flaps,
        "brakes": cockpit.brakes,
        "bus-voltage": 23.5 + 4.0 * spool + noise(),
        "hydraulic-pressure": spool * (2950.0 + 100.0 * noise()),
        "satellites": 6 + int(6.0 * noise()),
    }


def _weapons(world: World) -> dict[str, Any]:
    combat, now = world.combat, world.time
    contact, locked = combat.contact, combat.lock.done(now)
    sensors: dict[str, Any] = {
        "radar.mode": combat.radar,
        "radar.locked": locked,
        "radar.antenna": 0.0 if combat.radar == "standby" else 180.0 * sin(0.9 * now),
        "weapon.master-arm": combat.master_arm,
        "weapon.status": combat.seeker.stage(now),
        "weapon.missiles": len(combat.loaded),
        "weapon.chaff": combat.chaff,
        "threat.warning": combat.return_fire.stage(now),
    }
    if combat.loaded:
        sensors["weapon.next-station"] = combat.loaded[0]
    if combat.missile:
        sensors["missile.range"] = combat.missile.range
        sensors["missile.time-to-go"] = combat.missile.range / MISSILE_SPEED * HOUR
    if contact and locked:
        sensors["radar.antenna"] = turn_between(world.aircraft.heading, contact.bearing)
    if world.briefing.raid:
        sensors["contact"] = [
            {"id": each.id, **_echo(world, each)}
            for each in sorted(combat.contacts, key=attrgetter("bearing"))
        ]
        sensors["radar.designated"] = combat.enemy and combat.enemy.id
    elif contact:
        sensors |= {f"contact.{name}": value for name, value in _echo(world, contact).items()}
    return sensors


def _echo(world: World, contact: Enemy) -> dict[str, Value]:
    height = (contact.altitude - world.aircraft.altitude) / FEET_PER_MILE
    return {
        "range": contact.range,
        "bearing": contact.bearing,
        "off-nose": contact.off_nose,
        "elevation": degrees(atan2(height, contact.range)),
        "altitude": contact.altitude,
        "speed": contact.speed,
        "heading": contact.heading,
        "aspect": abs(turn_between(contact.bearing, contact.heading)),
        "closure": contact.closure,
        "iff": contact.iff.stage(world.time),
    }
