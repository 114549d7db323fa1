"""From an experiment's keys to an experiment that has been checked in full."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from shic.experiments.design import Design, Entrant, can_meet, file_stem
from shic.experiments.file_sets import FileSet
from shic.experiments.set_reader import TEST, TRAIN, SetReader
from shic.experiments.sets import ReplicateSet, SimulatedSet
from shic.experiments.settings import ExperimentFields, blamed_on, standardised
from shic.experiments.tasks import Task, default_tasks
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import RegionClass
from shic.plugins.registry import Registry
from shic.training.method import Method, MethodChoice
from shic.training.training import require_scannable, training_simulations
from shic.utils.errors import ShicError, unknown_name
from shic.utils.runtime import Runtime
from shic.utils.yaml_file import Section


def read_design(
    document: Section, fields: ExperimentFields, scans: bool, registry: Registry, runtime: Runtime
) -> Design:
    """If it `scans` with its first method, and there is nothing to compare, it tests nothing."""
    with blamed_on(document, "methods"):
        choices = fields.methods or (MethodChoice.from_setting(DEFAULTS["method"]),)
        methods = tuple(choice.resolve(registry) for choice in choices)
        _require_distinct("method", (method.name for method in methods))
    reader = SetReader(
        document=document,
        classes=_distinct(one for method in methods for one in method.classes),
        accepts_implausible=fields.accept_implausible,
        registry=registry,
        runtime=runtime,
    )
    with blamed_on(document, "simulation"):
        standardised(fields.simulation)
        trainings = reader.listed("training_sets", TRAIN) or [reader.read("training", None, TRAIN)]
    tests = reader.listed("test_sets", TEST)
    scan_trains = scans and isinstance(trainings[0], SimulatedSet)
    only_scans = scan_trains and len(methods) == len(trainings) == 1 and not fields.models
    if not tests and not only_scans:
        with blamed_on(document, "training_sets"):
            tests = [reader.like(one, one.name if trainings[1:] else TEST) for one in trainings]
    with blamed_on(document, "methods"):
        entrants = tuple(_entrants(methods, trainings, tests, registry, runtime))
    with blamed_on(document, "test_sets"):
        _check_tests(tests, entrants)
    with blamed_on(document, "tasks"):
        tasks = _tasks(fields.tasks, tests)
    with blamed_on(document, "models"):
        saved = _saved(fields.models, entrants, scans, runtime)
    if scans:
        with blamed_on(document, "scan"):
            _savable(entrants[0])
        if not scan_trains and entrants[0] not in saved:
            saved = (entrants[0], *saved)
    return Design(
        methods=methods,
        training_sets=tuple(trainings),
        test_sets=tuple(tests),
        entrants=entrants,
        tasks=tasks,
        score=fields.score,
        saved=saved,
    )


def _entrants(
    methods: Sequence[Method],
    trainings: Sequence[ReplicateSet],
    tests: Sequence[ReplicateSet],
    registry: Registry,
    runtime: Runtime,
) -> Iterator[Entrant]:
    for training, given in product(trainings, methods):
        name = f"{given.name}/{training.name}" if trainings[1:] else given.name
        suffered = training.imperfections
        notes: list[str] = []
        references = len(training.priors.references)
        method = given.for_data(
            suffered.phased,
            suffered.polarised,
            registry,
            notes.append,
            references=references,
            drops_added=True,
        )
        met = tuple(test for test in tests if can_meet(method, training, test))
        _check_sets_serve(method, training, met, registry)
        notes += [
            f"Not tested on '{test.name}', which differs in subwindows, phase, ancestral alleles "
            "or references."
            for test in tests
            if test not in met
        ]
        if tests and not met:
            raise ShicError(
                f"'{name}' can read no test set. Give one the same 'subwindows', 'phased', "
                "'polarised' and 'references' as its training set."
            )
        for note in notes if tests else ():
            runtime.tell(f"{name}: {note}")
        yield Entrant(name=name, method=method, training=training, tests=met)


def _check_sets_serve(
    method: Method, training: ReplicateSet, tests: Sequence[ReplicateSet], registry: Registry
) -> None:
    if method.needs_background:
        method.neutral_class()
    if isinstance(training, SimulatedSet):
        training_simulations(method, training.simulations).check(method.classes, registry)
    for files in (training, *tests):
        if isinstance(files, FileSet):
            files.check(method)


def _check_tests(tests: Sequence[ReplicateSet], entrants: Sequence[Entrant]) -> None:
    _require_distinct("test set", (test.name for test in tests))
    for test in tests:
        trainings = [entrant.training for entrant in entrants if test in entrant.tests]
        if not trainings:
            raise ShicError(
                f"No method can read '{test.name}'. Give it the same 'subwindows', 'phased', "
                "'polarised' and 'references' as a training set."
            )
        if isinstance(test, FileSet) and not test.held_out:
            _require_unseen(test, [one for one in trainings if isinstance(one, FileSet)])


def _require_unseen(test: FileSet, trainings: Sequence[FileSet]) -> None:
    seen = {source.digest for one in trainings for source in one.all_sources}
    for source in test.all_sources:
        if source.digest in seen:
            raise ShicError(
                f"{source.path} is trained on too, which would flatter every method. Give other "
                "files, or remove 'test_sets' to test on a share that is held out."
            )


def _tasks(given: Sequence[Task], tests: Sequence[ReplicateSet]) -> tuple[Task, ...]:
    if not tests:
        return tuple(given)
    classes = _distinct(one for test in tests for one in test.classes)
    tasks = given or [
        task for task in default_tasks(classes) if any(task.applies_to(t.classes) for t in tests)
    ]
    _require_distinct("task", (task.name for task in tasks))
    for task in tasks:
        task.check(classes)
        if not any(task.applies_to(test.classes) for test in tests):
            raise ShicError(f"No one test set has all the classes of '{task.name}'. Add them.")
    return tuple(tasks)


def _saved(
    names: Sequence[str] | None, entrants: Sequence[Entrant], scans: bool, runtime: Runtime
) -> tuple[Entrant, ...]:
    if names is None:
        if scans:
            return ()
        try:
            return (_savable(entrants[0]),)
        except ShicError as error:
            runtime.tell(f"No model is saved. {error}")
            return ()
    by_name = {entrant.name: entrant for entrant in entrants}
    for name in names:
        if name not in by_name:
            raise unknown_name("method", name, by_name)
    return tuple(_savable(by_name[name]) for name in dict.fromkeys(names))


def _savable(entrant: Entrant) -> Entrant:
    require_scannable(entrant.method)
    if objection := entrant.training.model_objection():
        raise ShicError(f"'{entrant.name}' cannot scan, since {objection}.")
    return entrant


def _distinct(classes: Iterable[RegionClass]) -> list[RegionClass]:
    first: dict[str, RegionClass] = {}
    for one in classes:
        first.setdefault(one.name, one)
    return list(first.values())


def _require_distinct(kind: str, names: Iterable[str]) -> None:
    """Names also become those of files, which some systems compare in lower case."""
    for stem, count in Counter(file_stem(name).lower() for name in names).items():
        if count > 1:
            raise ShicError(f"{count} of the {kind}s are named like '{stem}'. Name them apart.")
