"""What a researcher does with a study, a module per subject. Pages, API and commands call these.

Each takes an `Access`, calls the layers below, and writes the study's log. Making and editing the
study itself is in `platform.setup`, and its team in `platform.accounts`.
"""
