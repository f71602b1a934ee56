"""Learning curves as TensorBoard files. Each is written whole, since a workspace cannot append."""

import re
import struct
import time
from collections.abc import Sequence

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import masked_crc32c

from results_store.storage.records import Validation
from results_store.storage.workspace import Workspace


def write_curves(workspace: Workspace, trial: str, fingerprint: str, curve: Sequence[Validation]) -> None:
    events = [Event(wall_time=time.time(), file_version="brain.Event:2")]
    for point in curve:
        events.append(event := Event(wall_time=time.time(), step=point.updates))
        scalars = {
            "dev/greedy_bleu": point.bleu,
            "train/loss": point.loss,
            "train/tokens_per_second": point.tokens_per_second,
            "dev/greedy_stop_score": point.stop_score,
            "dev/greedy_chrf": point.chrf,
            **{f"dev/greedy_bleu_{name}": bleu for name, bleu in point.by_language.items()},
        }
        for tag, value in scalars.items():
            if value is not None:
                event.summary.value.add(tag=tag, simple_value=value)
    name = re.sub(r"[^A-Za-z0-9=+,._-]", "_", trial)[:200]  # one folder, whatever the experiment is called
    content = b"".join(_framed(event.SerializeToString()) for event in events)
    workspace.root.write(f"tensorboard/{name}.{fingerprint[:8]}/events.out.tfevents.0.lexgrid", content)


def _framed(record: bytes) -> bytes:
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in (struct.pack("<Q", len(record)), record))
