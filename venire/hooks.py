"""Finds what the installed apps offer, so that no lower layer has to import a feature.

An app takes part by having a function of one of these names in its module `hooks`:

    amend_spec(stored, spec, file)            returns the study file's spec, with what it must keep
    review_edit(edit)                         yields the refusals and notices of a planned edit
    after_load(loaded)                        runs in the transaction that stores a study file
    items_not_to_rate(spec, items)            returns the names of items that get no quota
    before_deletion(study)                    may refuse to let a study be deleted
    before_erasure(annotator)                 runs in the transaction that erases a person
    snapshot_parts(study, report, columns)    returns what to store with the report, by name
    rating_parts(ratings)                     the same, from the ratings as they have just been read
    stored_files(studies)                     yields the names of the files that its rows refer to
    stored_texts(study, panel_id)             yields rows, with their columns that may quote an id
    run_ended(judge, ending)                  runs in the transaction that ends a judge's run
    budget_ran_out(study, budget, spent)      a study's budget, or with no study a command's
    before_payment_list(access, pool, kind, is_recorded)
                                              runs before what is due is listed for a panel
    payment_undone(payment)                   runs in the transaction that makes a list due again
    after_restore()                           runs in the transaction that restores a backup
    chores()                                  yields (seconds, function) for each worker to repeat
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from django.apps import apps
from django.utils.module_loading import module_has_submodule


@cache
def app_modules(name: str) -> list[ModuleType]:
    """Imports the module of this name from each of Venire's apps that has one."""
    return [
        import_module(f"{app.name}.{name}")
        for app in apps.get_app_configs()
        if app.name.startswith("venire.") and app.module and module_has_submodule(app.module, name)
    ]


def collect(module: str, name: str) -> list[Any]:
    """Joins the lists that the apps define as `name` in `module`, such as their `urlpatterns`."""
    return [entry for found in app_modules(module) for entry in getattr(found, name, ())]


def hooks(name: str) -> list[Callable[..., Any]]:
    """Returns every app's hook of this name."""
    return [getattr(module, name) for module in app_modules("hooks") if hasattr(module, name)]
