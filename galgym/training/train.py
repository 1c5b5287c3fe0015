"""`galgym.train`."""

import inspect
import os
from dataclasses import asdict, fields
from typing import Any

from galgym.agents.loading import load_policy
from galgym.agents.policy import PolicyAgent
from galgym.env.options import EnvOptions
from galgym.errors import check_choice
from galgym.evaluation.paired import listed, load_graphs
from galgym.parts import from_file, name_of, names_a_file
from galgym.training.runs import claimed_run
from galgym.training.settings import TrainSettings, split_settings
from galgym.training.trainer import Trainer


def train(
    graphs: Any,
    *,
    transfer: Any = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    network: Any = "gcn",
    progress: bool = False,
    **options: Any,
) -> PolicyAgent:
    """Train one policy on several graphs at once.

    Args:
        graphs: The training graphs: any sources that `load_graph` takes.
        transfer: Graphs whose score is logged along the way. It decides nothing.
        out: The run folder, new or empty unless resumed; by default the first free `runs/ALGO-K`.
        resume: Carry on the run in `out`, under the same settings; `episodes` may grow.
        network: "gcn", "sage", "gat", "mlp", or `f(num_columns) -> nn.Module` from
            `(state, edge_index, edge_weight)` to node embeddings.
        progress: Show a progress bar.
        options: The fields of `TrainSettings`, such as `algo`, `episodes`, `seed` and `baseline`; and the
            env's options.

    Returns:
        The policy that scored best on the training graphs' validation nodes, named by its run folder.
    """
    known = [field.name for kind in (TrainSettings, EnvOptions) for field in fields(kind)]
    for name in options:
        check_choice("option", name, known)
    own, env_options = split_settings(options)
    settings = TrainSettings(**own, network=name_of(network))
    network = from_file(network) if names_a_file(network) else network
    sources = listed("graphs", graphs)
    transfer_sources = [] if transfer is None or transfer in ([], ()) else listed("transfer", transfer)
    loaded = load_graphs(sources + transfer_sources)
    trained, watched = loaded[: len(sources)], loaded[len(sources) :]
    trainer = Trainer(trained, watched, network, settings, EnvOptions.of(**env_options))

    defaults = inspect.signature(EnvOptions.of).bind(**env_options)
    defaults.apply_defaults()
    record = {
        "graphs": [_named(source, graph.name) for source, graph in zip(sources, trained, strict=True)],
        "transfer": [
            _named(source, graph.name) for source, graph in zip(transfer_sources, watched, strict=True)
        ],
        **asdict(settings),
        "baseline": settings.return_baseline,
        "learning_rate": settings.step_size,
        **{name: _plain(value) for name, value in defaults.kwargs.items()},
    }
    fingerprints = {"graph_fingerprints": [graph.fingerprint for graph in trained]}
    with claimed_run(out, settings.algo, record | fingerprints, resume) as folder:
        try:
            trainer.run(folder, record, progress)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f"the run is saved in {folder}; carry on with --out {folder} --resume"
            ) from None
    return load_policy(folder, network, env_options.get("state", "full"))


def _named(source: Any, name: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else name


def _plain(value: Any) -> Any:
    """An option as JSON; the user's own parts by name."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, int | float) else name_of(value)
