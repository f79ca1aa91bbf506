name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      URBAN_THRESHOLDS_CACHE: build/downloads
      URBAN_THRESHOLDS_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Each file is checked against the case's SHA-256, so an older cache is safe to start from.
      - uses: actions/cache@v5
        with:
          path: build/downloads
          key: observed-${{ hashFiles('data/cases/observed.yml') }}
          restore-keys: observed-
      # Most of these data have no licence. The case has no `share_data`, so its book has no rows.
      - run: python bootstrap.py run_all.py observed
      - run: python bootstrap.py run_all.py simulated
      # Only here is each book sure to have the other beside it, so only here are they linked.
      - name: Put the simulated book inside the observed one
        run: |
          cp -r build/observed/book build/site
          cp -r build/simulated/book build/site/simulated
          link() {
            grep -q '<!-- the other book -->' "$1"
            sed -i "s|<!-- the other book -->|<p><a href=\"$2\">$3</a></p>|" "$1"
          }
          link build/site/index.html simulated/index.html "Read the same book on simulated data, where the truth is known."
          link build/site/simulated/index.html ../index.html "Read the same book on real data."
      - uses: actions/upload-pages-artifact@v5
        with:
          path: build/site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
