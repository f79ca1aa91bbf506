name: Try the live sources

on:
  schedule:
    - cron: "23 4 * * 2"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: sources

jobs:
  sources:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Read a few bytes from every source
        run: python bootstrap.py run_all.py --check-sources
      # The downloads are not kept between runs, or no service would be asked. The results are
      # not uploaded, because NOAA's terms forbid passing on products of its foreign stations.
      - name: Build the book of one small city, from every default source
        if: ${{ !cancelled() }}
        run: python bootstrap.py run_all.py .github/small-city.yml --quick
      - name: Map its surface temperature
        if: ${{ !cancelled() }}
        run: python bootstrap.py run_all.py .github/small-city-landsat.yml --study heat --quick
