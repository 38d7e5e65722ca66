"""Film a learned agent for the README: python -m docs.make_picture"""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageSequence

import knomic

PICTURE = Path(__file__).with_name("images") / "pilot.gif"
WITHOUT_INSTRUMENTS = (0, 0, 675, 680)
EVERY, COLOURS, FRAME_MS = 2, 48, 180


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        knomic.record("air-combat", folder=folder / "flights", seeds=range(4))
        knomic.learn(folder / "flights").save(folder / "pilot.knomic")
        knomic.run("air-combat", folder / "pilot.knomic", seed=1000, video=folder / "pilot.gif")
        with Image.open(folder / "pilot.gif") as film:
            frames = [each.convert("RGB").crop(WITHOUT_INSTRUMENTS) for each in ImageSequence.Iterator(film)]
    in_the_fight = frames[3 * len(frames) // 5]
    palette = in_the_fight.quantize(COLOURS, Image.Quantize.FASTOCTREE)  # one palette keeps the file small
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames[::EVERY])
    first.save(PICTURE, save_all=True, append_images=rest, duration=FRAME_MS, loop=0)


if __name__ == "__main__":
    main()
