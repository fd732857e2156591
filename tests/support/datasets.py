"""Small labelled datasets of drawn scenes."""

import cv2

from devtools.drawn_scene import draw_scene
from orient_detect.boxes import corners


def dota_lines(boxes_by_class):
    return [
        " ".join(f"{value:.1f}" for value in outline.ravel()) + f" {name} 0"
        for name, boxes in boxes_by_class.items()
        for outline in corners(boxes)
    ]


def write_image(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels[::-1].transpose(1, 2, 0))


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def drawn_dota(folder, seeds=(1, 2), rename=None):
    for seed in seeds:
        scene = draw_scene(seed)
        boxes = {(rename or {}).get(name, name): each for name, each in scene.boxes.items()}
        write_image(folder / "images" / f"scene{seed}.png", scene.pixels)
        write_text(
            folder / "labelTxt" / f"scene{seed}.txt", "\n".join(["gsd:0.25", *dota_lines(boxes)])
        )
    return folder
