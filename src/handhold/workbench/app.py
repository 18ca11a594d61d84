"""The workbench: its scenes, its panel and its clock. Every change goes through `act`."""

import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, Self

import numpy as np
import viser

from handhold.errors import HandholdError, located
from handhold.robot.model import Robot
from handhold.workbench import transfers
from handhold.workbench.ball import BallScene
from handhold.workbench.motions import MotionScene
from handhold.workbench.panel import Panel
from handhold.workbench.plane import PlaneScene
from handhold.workbench.scene import TICK, Note, Scene
from handhold.workbench.server import LOOPBACK, private_server
from handhold.workbench.stage import Stage
from handhold.workbench.store import Store
from handhold.workbench.warming import warm_up

logger = logging.getLogger(__name__)

FIELD_OF_VIEW = np.radians(32)  # Narrow, so that a robot is not distorted.
NARROWEST = 1.15  # Width over height, of a view that holds all of every scene.
MOST_LAG = 0.25  # s that the clock makes up after a delay. The rest is skipped.
SHORTEST_REST = 0.002  # s between ticks, in which the mouse gets its turn.


class Workbench:
    """One user's work. Every tab that is open shows the same. Get one from `Workbench.open`."""

    def __init__(self, server: viser.ViserServer, store: Store, robot: Robot) -> None:
        self.server, self._store, self._lock = server, store, threading.RLock()
        self.url = f"http://{LOOPBACK}:{server.get_port()}"
        server.initial_camera.fov = FIELD_OF_VIEW
        server.on_client_connect(_fit_to_window)
        stage = Stage(server.scene, self.listener)
        stage.light()
        self.motions = MotionScene(stage, store, robot)
        self.plane, self.ball = PlaneScene(stage, store), BallScene(stage, store)
        self.scenes: dict[str, Scene] = {s.title: s for s in (self.motions, self.plane, self.ball)}
        self.scene = self.scenes.get(store.choice("scene"), self.motions)
        self.panel = Panel(self)
        self.act(lambda: self.show(self.scene))

    @classmethod
    @contextmanager
    def open(cls, folder: Path, robot: Robot, port: int = 0) -> Iterator[Self]:
        """Serve the work in `folder`. Time passes only in `run`, or by `tick`."""
        with closing(Store(folder)) as store:
            warm_up()
            with private_server(port) as server:
                yield cls(server, store, robot)

    def run(self, stop: threading.Event) -> None:
        """Keep the scene moving in real time, until `stop` is set."""
        due = time.monotonic()
        while not stop.wait(max(due - time.monotonic(), SHORTEST_REST)):
            self.tick()
            due = max(due + TICK, time.monotonic() - MOST_LAG)

    def act(self, action: Callable[[], object]) -> None:
        """Do something, and bring the page up to date. What goes wrong is said on the page."""
        with self._lock:
            for step in (action, lambda: self.scene.refresh()):
                try:
                    step()
                except HandholdError as error:
                    self.scene.note = Note(str(error), is_error=True)
                except Exception:
                    logger.exception("The workbench met a fault of its own, and goes on.")
                    self.scene.note = Note("Something went wrong: see the terminal.", is_error=True)
            self.panel.refresh()

    def listener(self, handler: Callable[[Any], object]) -> Callable[[Any], Coroutine]:
        """A callback for viser. It is `async`, since plain ones run in any order, on threads."""

        async def callback(event: Any) -> None:
            self.act(lambda: handler(event))

        return callback

    def tick(self) -> None:
        """Let `TICK` seconds pass."""
        self.act(lambda: self.scene.tick())

    def show(self, scene: Scene) -> None:
        """Turn to a scene, and look at it from its own point of view."""
        self.scene.stop()
        self.scene = scene
        for each in self.scenes.values():
            each.frame.visible = each is scene
        cameras: list[Any] = [client.camera for client in self.server.get_clients().values()]
        for camera in (self.server.initial_camera, *cameras):
            camera.position, camera.look_at = map(np.array, scene.view)
        self._store.choose("scene", scene.title)

    def upload(self, file: transfers.File, channels: str | None, units: str | None) -> None:
        """Offer the takes in a file to the current skill."""
        takes, notices = transfers.read_takes(file, channels, units)
        self.scene.upload(takes)
        text, is_error = self.scene.note
        self.scene.note = Note(" ".join([text, *notices]).strip(), is_error)

    def open_skill(self, file: transfers.File, units: str | None) -> None:
        """Put a saved skill on the shelf of the scene that it suits, and turn to it."""
        skill = transfers.read_skill(file, units)
        by_channels = {2: self.plane, 3: self.ball}
        scene = self.motions if skill.kind == "motion" else by_channels.get(len(skill.names))
        with located(file.name):
            if not scene:
                raise HandholdError(
                    f"This goal-reaching skill has {len(skill.names)} channels, and the scenes "
                    "show 2 or 3. Look at it with `handhold show`."
                )
            scene.open(PurePosixPath(file.name).stem, skill)
        self.show(scene)


def field_of_view(aspect: float) -> float:
    """The camera's vertical angle, which is wider in a narrow window."""
    return 2 * np.arctan(np.tan(FIELD_OF_VIEW / 2) * max(1.0, NARROWEST / aspect))


async def _fit_to_window(client: viser.ClientHandle) -> None:
    @client.camera.on_update
    async def _(camera: viser.CameraHandle) -> None:
        if camera.image_width and camera.image_height:
            camera.fov = field_of_view(camera.aspect)
