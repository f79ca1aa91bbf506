# conda env create -f environment.yml
# conda-forge builds the compiled libraries for computers that have no wheels, such as Intel Macs.
name: urban-thresholds
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - cftime>=1.6.5
  - geopandas>=1.1.2
  - jupyterlab>=4.5
  - matplotlib-base>=3.10.7
  - netcdf4>=1.7.3
  - numba>=0.63
  - numpy>=2.3
  - pandas>=3
  - pillow>=12
  - psutil>=7.1
  - pyarrow>=22
  - pydantic>=2.12
  - pyogrio>=0.12.1
  - pyproj>=3.7.2
  - rasterio>=1.4.4
  - scikit-learn>=1.8
  - scipy>=1.16.3
  - shap>=0.50
  - shapely>=2.1.2
  - statsmodels>=0.14.6
  - pip
  - pip:
      - -e .  # with the rest, and exactextract, whose conda build holds GDAL back
