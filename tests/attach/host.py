"""A user's own host: python host.py RUNTIME RULES PARCEL... [--record FOLDER].

It prints what the courier did, and imports KnoMic only to record.
"""

import argparse
import json
import sys
from contextlib import nullcontext
from pathlib import Path

import soar_sml as sml


def new_commands(agent):
    link = agent.GetOutputLink()
    commands = [
        link.GetChild(n).ConvertToIdentifier() for n in range(link.GetNumberChildren() if link else 0)
    ]
    return [each for each in commands if each.GetParameterValue("status") is None]


def episode(agent, parcel, recording):
    link = agent.GetInputLink()
    clock = link.CreateIntWME("clock", 0)
    me, goods = link.CreateIdWME("self"), link.CreateIdWME("parcel")
    position = me.CreateIdWME("position")
    position.CreateSharedIdWME("owner", me)  # a cycle
    place, hands = position.CreateIntWME("x", 0), me.CreateStringWME("hands", "empty")
    goods.CreateIntWME("x", parcel)
    goods.CreateFloatWME("weight", 1e-9 / parcel)
    x, grabbed, log = 0, None, []
    with recording:
        for tick in range(1, 100):
            clock.Update(tick)
            place.Update(x)
            if grabbed and tick >= grabbed + 2 + parcel % 3:
                hands.Update("full")
            agent.Commit()
            agent.RunSelf(20)
            for command in new_commands(agent):
                if command.GetCommandName() == "move":
                    direction = command.GetParameterValue("direction")
                    x += int(command.GetParameterValue("speed")) * (1 if direction == "east" else -1)
                    log.append([tick, direction])
                else:
                    grabbed = tick
                    log.append([tick, command.GetCommandName()])
                command.AddStatusComplete()
            if x < 0:
                break
    for element in (clock, me, goods):
        element.DestroyWME()
    agent.Commit()
    agent.InitSoar()
    return log


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("runtime")
    parser.add_argument("rules", type=Path)
    parser.add_argument("parcels", type=int, nargs="+")
    parser.add_argument("--record", type=Path)
    options = parser.parse_args()
    if options.runtime == "pysoarlib":
        from pysoarlib import SoarClient
        from pysoarlib.Config import Config

        config = Config(agent_source=options.rules, kernel_port=0, watch_level=0)
        subject = SoarClient(config, print_handler=lambda _: None)
        subject.connect()
        agent, shut_down = subject.agent, subject.kill
    else:
        kernel = sml.Kernel.CreateKernelInCurrentThread(True, sml.Kernel.kSuppressListener)
        subject = agent = kernel.CreateAgent("courier")
        assert agent.LoadProductions(str(options.rules))
        shut_down = kernel.Shutdown
    logs = []
    for parcel in options.parcels:
        recording = nullcontext()
        if options.record:
            import knomic

            recording = knomic.Recorder(options.record / f"{parcel}.parquet")
            recording.attach(subject, step_input="clock", time_input="clock")
        logs.append(episode(agent, parcel, recording))
    shut_down()
    print(json.dumps({"logs": logs, "imported": "knomic" in sys.modules}))


if __name__ == "__main__":
    main()
