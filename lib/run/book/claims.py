"""The papers' claims for a book that has no scorecard, so that they can still be looked up."""

from lib.project import DATA, PAPER_STUDIES


def unscored_claims() -> dict[str, str]:
    """Each paper's claims as an HTML table, all untested."""
    # Slow to import, and few books need them.
    import pandas as pd

    from lib.audit import scorecard
    from lib.audit.published import read_numbers
    from lib.notebook.table_html import table_html

    numbers = read_numbers(DATA / "published" / "numbers.csv")
    tolerances = pd.read_csv(DATA / "audit" / "tolerances.csv", dtype=str)
    variables = pd.read_csv(DATA / "reference" / "heat-variables.csv", index_col="variable")
    chance = scorecard.pass_rates(pd.read_csv(DATA / "audit" / "no-effect.csv"))
    claims = pd.concat(
        [
            scorecard.score_claims({}, chance, stations=0),
            scorecard.score_numbers(numbers, tolerances, variables, {}),
        ]
    )
    claims = claims.drop(columns="obtained")
    return {
        study: table_html(claims[claims["study"] == study], scorecard.HEADERS, None)
        for study in PAPER_STUDIES
    }
