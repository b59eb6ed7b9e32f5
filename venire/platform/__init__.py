"""The Django project: `dashboard`, `api` and `cli` are three ways into the same `use_cases`.

The modules beside them are what a server needs: settings, URLs, jobs and the worker.
"""
