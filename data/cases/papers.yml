# The papers' own places and years, from sources that need no login.
# To use your own copy of a closed input, name only that layer in a case with `based_on: papers`.
title: Tianjin, the 31 capitals and Ningbo
kind: papers

heat:
  place: central Tianjin
  boundary:
    lon: 117.20
    lat: 39.13
    radius_km: 10.91
    note: >-
      The study area is a circle of the paper's 374 km² around the centre of Tianjin. The paper's
      outline, the Outer Ring Road, is not published.
  thermal: {source: gloutci, first_month: 2021-03}
  landsat: {source: landsat}
  dem: {source: copernicus-dem}
  canopy: {source: eth-canopy}
  land_cover: {source: worldcover, year: 2021}
  et_monthly: {source: terraclimate}
  buildings: {source: 3d-globfp}
  population: {source: worldpop, year: 2021, countries: CHN}
  scenarios:
    Street trees: {add: {Pland_Tree: 5}}
    A tenth under trees: {at_least: {Pland_Tree: 10}}

phenology:
  place: the 31 provincial capitals of mainland China
  outlines: {source: gctb, year: 2018}
  greenup: {source: mcd12q2, years: [2001, 2023]}
  climate: {source: terraclimate}
  cities:
    Harbin: {lon: 126.63, lat: 45.75, zone: Middle temperate, zone_code: "12", province: Heilongjiang}
    Shenyang: {lon: 123.43, lat: 41.80, zone: Middle temperate, zone_code: "12", province: Liaoning}
    Changchun: {lon: 125.32, lat: 43.88, zone: Middle temperate, zone_code: "12", province: Jilin}
    Yinchuan: {lon: 106.27, lat: 38.47, zone: Middle temperate, zone_code: "12", province: Ningxia}
    Urumqi: {lon: 87.60, lat: 43.82, zone: Middle temperate, zone_code: "12", province: Xinjiang}
    Lanzhou: {lon: 103.82, lat: 36.06, zone: Middle temperate, zone_code: "12", province: Gansu}
    Hohhot: {lon: 111.67, lat: 40.82, zone: Middle temperate, zone_code: "12", province: Inner Mongolia}
    Beijing: {lon: 116.40, lat: 39.91, zone: Warm temperate, zone_code: "13", province: Beijing}
    Jinan: {lon: 117.00, lat: 36.67, zone: Warm temperate, zone_code: "13", province: Shandong}
    Shijiazhuang: {lon: 114.50, lat: 38.04, zone: Warm temperate, zone_code: "13", province: Hebei}
    Taiyuan: {lon: 112.55, lat: 37.87, zone: Warm temperate, zone_code: "13", province: Shanxi}
    Tianjin: {lon: 117.20, lat: 39.13, zone: Warm temperate, zone_code: "13", province: Tianjin}
    Xi'an: {lon: 108.94, lat: 34.26, zone: Warm temperate, zone_code: "13", province: Shaanxi}
    Zhengzhou: {lon: 113.66, lat: 34.76, zone: Warm temperate, zone_code: "13", province: Henan}
    Hangzhou: {lon: 120.17, lat: 30.27, zone: Northern subtropical, zone_code: "21", province: Zhejiang}
    Hefei: {lon: 117.28, lat: 31.86, zone: Northern subtropical, zone_code: "21", province: Anhui}
    Shanghai: {lon: 121.47, lat: 31.23, zone: Northern subtropical, zone_code: "21", province: Shanghai}
    Changsha: {lon: 112.98, lat: 28.20, zone: Northern subtropical, zone_code: "21", province: Hunan}
    Nanjing: {lon: 118.78, lat: 32.06, zone: Northern subtropical, zone_code: "21", province: Jiangsu}
    Wuhan: {lon: 114.28, lat: 30.59, zone: Northern subtropical, zone_code: "21", province: Hubei}
    Chengdu: {lon: 104.07, lat: 30.66, zone: Middle subtropical, zone_code: "22", province: Sichuan}
    Chongqing: {lon: 106.55, lat: 29.56, zone: Middle subtropical, zone_code: "22", province: Chongqing}
    Fuzhou: {lon: 119.30, lat: 26.08, zone: Middle subtropical, zone_code: "22", province: Fujian}
    Guiyang: {lon: 106.71, lat: 26.58, zone: Middle subtropical, zone_code: "22", province: Guizhou}
    Nanchang: {lon: 115.89, lat: 28.68, zone: Middle subtropical, zone_code: "22", province: Jiangxi}
    Kunming: {lon: 102.71, lat: 25.04, zone: Middle subtropical, zone_code: "22", province: Yunnan}
    Nanning: {lon: 108.32, lat: 22.82, zone: Southern subtropical, zone_code: "23", province: Guangxi}
    Guangzhou: {lon: 113.26, lat: 23.13, zone: Southern subtropical, zone_code: "23", province: Guangdong}
    Haikou: {lon: 110.33, lat: 20.03, zone: Marginal tropical, zone_code: "31", province: Hainan}
    Xining: {lon: 101.78, lat: 36.62, zone: Plateau, zone_code: "43", province: Qinghai}
    Lhasa: {lon: 91.13, lat: 29.65, zone: Plateau, zone_code: "44", province: Tibet}

risk:
  place: Ningbo
  boundary:
    source: geoboundaries
    country: CHN
    level: 2  # counties and districts
    points:
      - [121.31, 29.82]  # Haishu
      - [121.44, 29.98]  # Jiangbei
      - [121.90, 29.83]  # Beilun
      - [121.63, 29.99]  # Zhenhai
      - [121.70, 29.75]  # Yinzhou
      - [121.31, 29.61]  # Fenghua
      - [121.83, 29.48]  # Xiangshan
      - [121.46, 29.34]  # Ninghai
      - [121.19, 29.97]  # Yuyao
      - [121.35, 30.21]  # Cixi
    area_km2: 10000
    note: >-
      Ningbo is put together from geoBoundaries' coarse county outlines. The paper's boundary is
      from Tianditu.
  baseline: {source: gsod, years: [1981, 2010], count: 11}
  recent:
    source: isd-lite
    years: [2015, 2024]
    stations: [584720, 584770, 585560, 585690, 586660]  # Shengsi, Dinghai, Shengzhou, Shipu, Dachen
    day_ends_utc: 12  # China's weather day ends at 20:00
  land_classes: {source: clcd, year: 2023}

parameters:
  heat.panel_choice: paper
  risk.hazard_cut: 0.47
