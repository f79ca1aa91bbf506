# Real observations with the papers' structure, but not their places.
title: Seoul, US cities, the Netherlands and Melbourne

heat:
  place: Seoul
  quantity: Surface temperature
  sources:
    table: >-
      Landsat on a heat-wave day (7 August 2016) and an ordinary day (24 September 2016), with
      urban form, compiled by Lin Lili. The file is not documented, so the predictors' meanings
      and units are inferred from their names and ranges
  boundary: seoul_districts:*.json
  districts: {path: seoul_districts:*.json, name: name_eng}
  table:
    path: seoul:*.shp
    responses: {the heat-wave day: ext_2016, September: nor_2016}
    predictors:
      Terrain: [EV, Dist_M]
      Landscape composition: [WR, Dist_W, Dist_P]
      Environment: [NDVI, SVF]
      Building morphology: [BCR, BHA, BHV]
    labels:
      EV: elevation (m)
      Dist_M: distance to a mountain (km)
      WR: water cover (%)
      Dist_W: distance to water (km)
      Dist_P: distance to a park (km)
      NDVI: greenness
      SVF: sky view factor
      BCR: building cover (%)
      BHA: mean building height (m)
      BHV: variation of building height
  # The table has no tree cover, so planting is stated as the greenness that it would add.
  scenarios:
    Greener streets:
      add: {NDVI: 0.02}
      districts: [Dongdaemun-gu, Geumcheon-gu, Guro-gu, Jung-gu, Seongdong-gu, Yeongdeungpo-gu]
    Pocket parks in the densest blocks:
      at_most: {BCR: 30}
      free: [NDVI, SVF]
    Greening for 100 billion won:
      add: {NDVI: 0.02}
      cost: 50000000
      budget: 100000000000
  cautions:
    - The table lacks much of Seoul's north-east, so some districts are only partly covered.
    - Greenness is a satellite index, about 0 on bare ground and higher with more leaves.
    - The plans and the price, in won, are examples, not the city's own.
    - September stands for one ordinary day of that month.

phenology:
  place: cities of Texas, New Mexico and Colorado
  outlines: urban:*.json
  # The paper's zones are Chinese. These are rough regions of our own, used only to group panels.
  cities:
    Denver: {lon: -105.00, lat: 39.81, zone: High plains, province: Colorado}
    Colorado Springs: {lon: -104.81, lat: 38.89, zone: High plains, province: Colorado}
    Albuquerque: {lon: -106.60, lat: 35.17, zone: High plains, province: New Mexico}
    Dallas-Fort Worth: {lon: -97.02, lat: 32.83, zone: Inland Texas, province: Texas}
    Austin: {lon: -97.73, lat: 30.37, zone: Inland Texas, province: Texas}
    San Antonio: {lon: -98.52, lat: 29.51, zone: Inland Texas, province: Texas}
    Houston: {lon: -95.38, lat: 29.87, zone: Gulf coast, province: Texas}
    Beaumont: {lon: -93.99, lat: 30.00, zone: Gulf coast, province: Texas}
    McAllen: {lon: -98.24, lat: 26.25, zone: Gulf coast, province: Texas}
  greenup: modis:*.tif
  climate:
    tem: prism:*tmean*.bil
    pre: prism:*ppt*.bil

risk:
  place: the central and northern Netherlands
  boundary:
    path: provinces:*.geojson
    name: name
    # No station lies in the south, so those provinces stay out.
    where:
      name: [Drenthe, Flevoland, Friesland (Fryslân), Gelderland, Groningen, Noord-Holland, Overijssel, Utrecht]
  baseline:
    years: [1991, 2010]
    daily: &knmi
      path: knmi:etmgeg_*.txt
      # KNMI's column RH is rain.
      columns: {station: STN, date: YYYYMMDD, tmax: TX, rain: RH, humidity: UG, wind: FHX}
      scale: {tmax: 0.1, rain: 0.1, wind: 0.1}
      trace: -1
    stations: &knmi_stations
      249: {name: Berkhout, lon: 4.979, lat: 52.644}
      251: {name: Terschelling, lon: 5.346, lat: 53.392}
      269: {name: Lelystad, lon: 5.520, lat: 52.458}
      273: {name: Marknesse, lon: 5.888, lat: 52.703}
      277: {name: Lauwersoog, lon: 6.200, lat: 53.413}
      278: {name: Heino, lon: 6.259, lat: 52.435}
      279: {name: Hoogeveen, lon: 6.574, lat: 52.750}
      283: {name: Hupsel, lon: 6.657, lat: 52.069}
      286: {name: Nieuw Beerta, lon: 7.150, lat: 53.196}
      348: {name: Cabauw, lon: 4.926, lat: 51.970}
      356: {name: Herwijnen, lon: 5.146, lat: 51.859}
  recent:
    years: [2015, 2024]
    daily: *knmi
    stations: *knmi_stations
    # As in the paper, five stations correct the baseline: four corners and one inside.
    held_out: [249, 269, 277, 278, 279, 356]
  land_shares:
    crs: EPSG:28992
    built:
      - landuse:*residential.tif
      - landuse:*industrial.tif
      - landuse:*infrastructure.tif
      - landuse:*buildinglot.tif
    green: [landuse:*nature.tif, landuse:*recreation.tif]
    water: landuse:*water.tif
    other: landuse:*agriculture.tif

effects:
  place: US census tracts
  unit: °C
  table:
    path: tracts:merged_data.csv
    id: geoid
    shapes: {path: tract_shapes:*.geojson, id: GEOID}
    city: city
    city_names: {"Cinncinati, OH": "Cincinnati, OH"}
    # Differences in °F from each area's mean. The column for the night holds the evening run.
    responses:
      evening air temperature: night_air_temp
      afternoon air temperature: afternoon_air_temp
      morning air temperature: morning_air_temp
    divide_by: 1.8
    predictors: [tree_canopy_pct, impervious_surfaces_pct]
    labels:
      tree_canopy_pct: tree canopy (%)
      impervious_surfaces_pct: impervious cover (%)
  cautions:
    - >-
      The table does not name its sources. That its air temperatures are those of NOAA and CAPA's
      Heat Watch campaigns is inferred, from their match with another summary of the maps of
      Raleigh and Durham.
    - >-
      Each temperature is a difference from the mean of its survey's area. Heat Watch maps are
      modelled from vehicle traverses and satellite images, so some link between temperature and
      vegetation is built in.
    - >-
      This canopy map reads low: where it gives 37%, another gives 53%. Few tracts exceed 40%. Its
      percentages cannot be set against a threshold from another map.

change:
  place: Melbourne
  unit: °C
  table:
    path: melbourne:melb_sa2_annual_indices.csv
    id: SA2_CODE21
    time: year
    shapes: {path: melbourne:SA2_GreaterMelbourne.geojson}
    responses: {surface temperature: LST}
    predictors: [NDVI]
  cautions:
    - >-
      The table's authors put Melbourne's greening down to rain after a drought, not to planting. So
      this tests whether a map foretells change, and not what planting does.
    - >-
      The summers come from four Landsat sensors. The table's NDBI and NDWI are not held fixed: they
      share bands with NDVI, so neither is a confounder of it.

parameters:
  effects.cuts: [20, 40]
  heat.built_predictor: BCR
  # The districts' outlines are simplified, and cut one of the table's cells by just over half.
  heat.min_coverage: 0.4
  heat.every_model: true
  # The paper's 35 °C and 50 mm are hardly ever reached in the Netherlands.
  risk.hot_day_c: 30
  risk.heavy_rain_mm: 20
  # The provinces include the IJsselmeer and the Wadden Sea.
  risk.max_water_pct: 95
  phenology.grid: native

downloads:
  melbourne:
    url: https://raw.githubusercontent.com/Hakurei-Ma-risa/melbourne-heat-equity/d5de76aab99eab60e29a5631e8b91cdc1e1b8b14/
    credit: Landsat summers of Melbourne's districts, from melbourne-heat-equity (MIT), with outlines by the Australian Bureau of Statistics (CC BY 4.0)
    files:
      melb_sa2_annual_indices.csv: 4ebeaca721189ce54bc085462e89fa724619175629a421e2fceb5d4b6e13cd87
      SA2_GreaterMelbourne.geojson: 9d997026704c3c7cd8deb810f710b2195cd921c5904fb500a2643af11139f857
  seoul:
    url: https://raw.githubusercontent.com/LiliLIN0324/GBDT/612016f59fcdd8950745ccd7d671dc0e5119e704/480_based%20-%20Copy/
    credit: Landsat surface temperature and urban form of Seoul, compiled by Lin Lili
    files:
      city2016_lst_ratio_grid_480m_bcr_bhv_ndvi_svf_ev_distbp_distmt_distwb_wr_xy.cpg: 3ad3031f5503a4404af825262ee8232cc04d4ea6683d42c5dd0a2f2a27ac9824
      city2016_lst_ratio_grid_480m_bcr_bhv_ndvi_svf_ev_distbp_distmt_distwb_wr_xy.dbf: 02596e95844d2673754bdc85a0f50fc5c55b6936d69a2c23d9a092cf48646777
      city2016_lst_ratio_grid_480m_bcr_bhv_ndvi_svf_ev_distbp_distmt_distwb_wr_xy.prj: 59608beea0d345e6ef46404a6fcbfb78735ef9d553f1bb81942b92cdc7052d11
      city2016_lst_ratio_grid_480m_bcr_bhv_ndvi_svf_ev_distbp_distmt_distwb_wr_xy.shp: 14cf04b5a0370905e884882b6f4b821717e0dd1e2c36f824f87afaafc526424a
      city2016_lst_ratio_grid_480m_bcr_bhv_ndvi_svf_ev_distbp_distmt_distwb_wr_xy.shx: e468d4d7b9580cd70fffd147887e4b9f80a3498ced51dc11703f38960dd07ba0
  seoul_districts:
    url: https://raw.githubusercontent.com/southkorea/seoul-maps/dbb1dcde2e3c9937684c5a44ab9301888ad63ee6/kostat/2013/json/
    credit: Districts of Seoul in 2013, from Statistics Korea, prepared by Lucy Park (Apache 2.0)
    files:
      seoul_municipalities_geo_simple.json: 2bb208614451c9f2a096cd62204063d6b27e57dcb7650a35ac19c06f1a84eb03
  modis:
    url: https://raw.githubusercontent.com/wangsiyu99/Spatiotemporal_investigation_of_the_vegetation_phenology/492e7252a44525311fdf9d0e1ad495a59bbc5e65/Phenology/
    credit: MCD12Q2 Collection 6 green-up, NASA LP DAAC
    files:
      2008/EOS_SOS/SOS_2008.tif: 2ffc0472ed727d2baba2f5fbe90b72af9c07125a74eb274e4dd9fc448b6b57a2
      2008/EOS_SOS/SOS_2008_2.tif: 88c5bb5245634e4c683775d41c25bc274d2176236bfc0be12961ce96b317ecc0
      2009/EOS_SOS/SOS_2009_1.tif: 4cb7dcf76dcf71c6088cbf1851e4cb9e499b3ab94511a3b6c5e47dbecc43023a
      2009/EOS_SOS/SOS_2009_2.tif: d433faef92f5806902b47b3d5e443b528e17feec8658ae3dd755c32930bfe84b
      2011/EOS_SOS/SOS_2011_1.tif: 63508236f02a51fa4f5bd4834d18009b6cdb312a19a572f89b15ceaff47a4316
      2011/EOS_SOS/SOS_2011_2.tif: ebd0164bb68656545ce2444c6c4497c25270fdc907765c2107a1a44bcc696982
      2012/EOS_SOS/SOS_2012_1.tif: 98e82c440fa01fc168ae6639d7d272cba89d5476cdeb0005c66330e1d11b5590
      2012/EOS_SOS/SOS_2012_2.tif: e8f07357691d2da7e830c84140d4123a64d269ab173a1ab8aae58342c7f4d815
      2013/EOS_SOS/SOS_2013_1.tif: 75281186a242ba5bce7cfda6fc489c069e7ee786ca67f01ca5f13d484f0026e3
      2013/EOS_SOS/SOS_2013_2.tif: c1ea17c0b2f95962fd68ced404929c1423c8f9358e708e0e1f13b1e3b2b834a0
      2014/EOS_SOS/SOS_2014_1.tif: a3533d045b6c02efc787b38ddfd34ee59e97fc50edb1ee85cbbbfc0508587d52
      2014/EOS_SOS/SOS_2014_2.tif: 1033f8e746f8445333261b76f3ad145fb3b480bae7893efe7575b566d9780321
      2015/EOS_SOS/SOS-2015——2.tif: a3473982021f74f0130d6e055f661e514cd5ea4f75589d9e7b14c9ff9adf6b5b
      2015/EOS_SOS/SOS_2015_1.tif: cd1c565c035437b816169cf6a89b4521ed42f78f4b847692e2a0bd003b625f37
      2016/EOS_SOS/SOS_2016_1.tif: a8482f9918c61a3ea21f121bf6807e1ebb34191652b26892bacecf6dea3bdbfc
      2016/EOS_SOS/SOS_2016_2.tif: 82ab36c9cf587b35ec10c9c60a7b9b68f877523e496ff0e02c0f3af4ace3e092
      2017/EOS_SOS/SOS_2017_1.tif: 3a7203615a40f57791a44537f75949e53f2c037bf6fef34fb49b2a6c68bd2a4f
      2017/EOS_SOS/SOS_2017_2.tif: 0e5c398e404dfc72019b232b7a6bc6315273768729bceb1cdde994aa718903d6
      2018/EOS_SOS/SOS_2018_1.tif: ff08b2eb0ade750427034e412d4a936bfd12dfab38efa94ea8494b77197aeb9a
      2018/EOS_SOS/SOS_2018_2.tif: c1dd7ab5fee2817dfc9e390d95cfea905bb8a043ce6601870d925c6c621ea990
  prism:
    url: https://raw.githubusercontent.com/CaelumMroczek/ATUR_BFI/64c580364183500431d863d111680c8976c704eb/data/PRISM/
    credit: Annual temperature and precipitation, PRISM Climate Group, Oregon State University
    files:
      PRISM_ppt_stable_4kmM3_2008_bil/PRISM_ppt_stable_4kmM3_2008_bil.bil: 092b9018e12bd04caf13e90ce9fb5f8c2b9714890aa6e55e5ddf9cd7b720c6ef
      PRISM_ppt_stable_4kmM3_2008_bil/PRISM_ppt_stable_4kmM3_2008_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2008_bil/PRISM_ppt_stable_4kmM3_2008_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2009_bil/PRISM_ppt_stable_4kmM3_2009_bil.bil: 408ef79d306a4aec817f1645e9f4a785a25a847eca4f99c809c75f7fb496ec50
      PRISM_ppt_stable_4kmM3_2009_bil/PRISM_ppt_stable_4kmM3_2009_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2009_bil/PRISM_ppt_stable_4kmM3_2009_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2010_bil/PRISM_ppt_stable_4kmM3_2010_bil.bil: c7182f628f48f0dc4611422da63562d83be1d319013b32eff53e0939651195cf
      PRISM_ppt_stable_4kmM3_2010_bil/PRISM_ppt_stable_4kmM3_2010_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2010_bil/PRISM_ppt_stable_4kmM3_2010_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2011_bil/PRISM_ppt_stable_4kmM3_2011_bil.bil: 246398ddbe96f006ec72e0f98f766822ab43b03011134a05baea2449ef617964
      PRISM_ppt_stable_4kmM3_2011_bil/PRISM_ppt_stable_4kmM3_2011_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2011_bil/PRISM_ppt_stable_4kmM3_2011_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2012_bil/PRISM_ppt_stable_4kmM3_2012_bil.bil: 4a9f2337d7ba88f033514cad1d25e23b9e5f1fd6cb67325c1b185a218745edd4
      PRISM_ppt_stable_4kmM3_2012_bil/PRISM_ppt_stable_4kmM3_2012_bil.hdr: e94ca433fb8c55ab2b4bf6db683ed2967cb2460fa816f1c961064137d2d8efaf
      PRISM_ppt_stable_4kmM3_2012_bil/PRISM_ppt_stable_4kmM3_2012_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2013_bil/PRISM_ppt_stable_4kmM3_2013_bil.bil: dcbb8e467e3ad374d0bc391d5228aa9f78590e77528d50e87fda84e03e464604
      PRISM_ppt_stable_4kmM3_2013_bil/PRISM_ppt_stable_4kmM3_2013_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2013_bil/PRISM_ppt_stable_4kmM3_2013_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2014_bil/PRISM_ppt_stable_4kmM3_2014_bil.bil: 05fa5b4f791b32ec357577ebf09c74abe6663c873303d941309a9cadfd064934
      PRISM_ppt_stable_4kmM3_2014_bil/PRISM_ppt_stable_4kmM3_2014_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2014_bil/PRISM_ppt_stable_4kmM3_2014_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2015_bil/PRISM_ppt_stable_4kmM3_2015_bil.bil: ee428a802497268e6fbfe309878b9937a4932074fe45e26a258a2bfa6af4b861
      PRISM_ppt_stable_4kmM3_2015_bil/PRISM_ppt_stable_4kmM3_2015_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2015_bil/PRISM_ppt_stable_4kmM3_2015_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2016_bil/PRISM_ppt_stable_4kmM3_2016_bil.bil: 431afa951fe6661464ae3f6692c6300f6d74718f4b70cf24eba1a240a00b76c9
      PRISM_ppt_stable_4kmM3_2016_bil/PRISM_ppt_stable_4kmM3_2016_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2016_bil/PRISM_ppt_stable_4kmM3_2016_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2017_bil/PRISM_ppt_stable_4kmM3_2017_bil.bil: 0fa02b5464dbda1da8b3370f9eccc3fce2a5e3faff9f2ac840cc58de1a3e0040
      PRISM_ppt_stable_4kmM3_2017_bil/PRISM_ppt_stable_4kmM3_2017_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2017_bil/PRISM_ppt_stable_4kmM3_2017_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_ppt_stable_4kmM3_2018_bil/PRISM_ppt_stable_4kmM3_2018_bil.bil: 6f3d4ffbcf54ef132a75eb6b49c2b0a48b76216d80a64e52c995f6900240c62b
      PRISM_ppt_stable_4kmM3_2018_bil/PRISM_ppt_stable_4kmM3_2018_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_ppt_stable_4kmM3_2018_bil/PRISM_ppt_stable_4kmM3_2018_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2008_bil/PRISM_tmean_stable_4kmM3_2008_bil.bil: 0d9cabe1c102c464079d9e031141aaa4e31eaccdeb47dae45ed75e31aafac3f4
      PRISM_tmean_stable_4kmM3_2008_bil/PRISM_tmean_stable_4kmM3_2008_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2008_bil/PRISM_tmean_stable_4kmM3_2008_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2009_bil/PRISM_tmean_stable_4kmM3_2009_bil.bil: 60f5d80d7c43345aab1424889b9a531554cc3acbfea0be6c2c6c760b12278ba7
      PRISM_tmean_stable_4kmM3_2009_bil/PRISM_tmean_stable_4kmM3_2009_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2009_bil/PRISM_tmean_stable_4kmM3_2009_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2010_bil/PRISM_tmean_stable_4kmM3_2010_bil.bil: d78e64aeec7c8ebb1ee9aa0c110d7ecea7a8b5c07d6618cfbe38d731d42b18b0
      PRISM_tmean_stable_4kmM3_2010_bil/PRISM_tmean_stable_4kmM3_2010_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2010_bil/PRISM_tmean_stable_4kmM3_2010_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2011_bil/PRISM_tmean_stable_4kmM3_2011_bil.bil: 3514796914e050074569fb2817e2b323a2cbc220bddbc89e1448e46cb8c84407
      PRISM_tmean_stable_4kmM3_2011_bil/PRISM_tmean_stable_4kmM3_2011_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2011_bil/PRISM_tmean_stable_4kmM3_2011_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2012_bil/PRISM_tmean_stable_4kmM3_2012_bil.bil: ac1b6e86467d47aeb163823d691b592f3c67177f1abfa54c6bba790301c22ea0
      PRISM_tmean_stable_4kmM3_2012_bil/PRISM_tmean_stable_4kmM3_2012_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2012_bil/PRISM_tmean_stable_4kmM3_2012_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2013_bil/PRISM_tmean_stable_4kmM3_2013_bil.bil: 06c99f65cbb1bf4cec113a271861f6b53276d91681d9f73f3f35ba86a79318fd
      PRISM_tmean_stable_4kmM3_2013_bil/PRISM_tmean_stable_4kmM3_2013_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2013_bil/PRISM_tmean_stable_4kmM3_2013_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2014_bil/PRISM_tmean_stable_4kmM3_2014_bil.bil: bea6480e5b8a4d99185bef5acba9812afd8599c22a3dcdfd01ade8ff65f2f6d3
      PRISM_tmean_stable_4kmM3_2014_bil/PRISM_tmean_stable_4kmM3_2014_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2014_bil/PRISM_tmean_stable_4kmM3_2014_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2015_bil/PRISM_tmean_stable_4kmM3_2015_bil.bil: 5ecba5de68726cff9b1d3d5c6a84ec6f7ee455716314c6a15de2f48be0c85431
      PRISM_tmean_stable_4kmM3_2015_bil/PRISM_tmean_stable_4kmM3_2015_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2015_bil/PRISM_tmean_stable_4kmM3_2015_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2016_bil/PRISM_tmean_stable_4kmM3_2016_bil.bil: e1956da58f8cc19c434b533e72988b1c02cd63a672d3a08f3915ba8c3f048f82
      PRISM_tmean_stable_4kmM3_2016_bil/PRISM_tmean_stable_4kmM3_2016_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2016_bil/PRISM_tmean_stable_4kmM3_2016_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2017_bil/PRISM_tmean_stable_4kmM3_2017_bil.bil: 96bb85a92fe4c652b8fddc001e765a345d97623c92d6f91ab796516ec6d3bd8d
      PRISM_tmean_stable_4kmM3_2017_bil/PRISM_tmean_stable_4kmM3_2017_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2017_bil/PRISM_tmean_stable_4kmM3_2017_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
      PRISM_tmean_stable_4kmM3_2018_bil/PRISM_tmean_stable_4kmM3_2018_bil.bil: 95c6aa563e14c1ef2cc07aac00f81a3bca0c45e3ed9c32260c6ffc3daa3c1b1b
      PRISM_tmean_stable_4kmM3_2018_bil/PRISM_tmean_stable_4kmM3_2018_bil.hdr: 4687f3a5ebc0dffdd6fe86432a5bbe36885ed8a263118cad51aade7f49c95107
      PRISM_tmean_stable_4kmM3_2018_bil/PRISM_tmean_stable_4kmM3_2018_bil.prj: f195ba2a3c07cca45bcd2247ff4fb0f3116ca38f7a862fc027e6c3b338b8f429
  urban:
    url: https://raw.githubusercontent.com/martynafford/natural-earth-geojson/0b9a6ceb0a7032713abd9460ac1e995a9c60cd1e/50m/cultural/
    credit: Urban areas, Natural Earth
    files:
      ne_50m_urban_areas.json: 336c987cb0dc3584c4f12f1fb3be8fa654685392723121b8492403a7965af340
  knmi:
    url: https://raw.githubusercontent.com/danielvdneut/knmi-dashboard/9ecc1a6760aca6607d35cbf1ab52323338ae38e0/
    credit: Daily station data, Royal Netherlands Meteorological Institute (KNMI)
    files:
      etmgeg_249.txt: 67b10152ab778aedfcccd00a8c532d0bb1eaf777264d29383f7b8a3699c7a0d2
      etmgeg_251.txt: 8c54d12e7d97bab743a7c7cb49773956719d6769bc54f3f35bd373ba0d25e17e
      etmgeg_269.txt: 590a19ebe1f6401c0839a91ab7d5840ffd1d6bb8ad29d4d5075b33e9d0206710
      etmgeg_273.txt: 8f0105a0d5e94bc117695df5907a62fc0675c1421c45ba368c9e742f74ac463e
      etmgeg_277.txt: 43291ebff8a7db5b245036e46b9669703e6253e9a35f60671829b4b7da8f0453
      etmgeg_278.txt: 96fff439b5d5903ab8a5ad81c0edcad70d66bb4a7f2ce150a935af14d716ccc8
      etmgeg_279.txt: bb2c9bc37eb2671c2aabcb129a64ca70dd7c24f891ab3399df43c0c57415fbfe
      etmgeg_283.txt: 91c1287770c3527b69975cec31c9d4b75bd9c43ccb96d57ef1fa86e8f861cf90
      etmgeg_286.txt: fcf138e8cc757adaa1be724f962c85ae7a9f6aa5b8d2b77bd3a96ae13b418a8b
      etmgeg_348.txt: 0db1dc69027dae2b5d1e6ccd51429b2e5c61483ed6109585d8f0dd82b8edf389
      etmgeg_356.txt: fab92de5f841bd70380a91d37d3456b865b7ea0dcc7fe9eabe7063ef011b0eec
  landuse:
    url: https://raw.githubusercontent.com/ObjectVision/LandUseModelling/4c994947d08a7a2b7caff35638afded8627db459/lus_demo/data/Current_situation/bbg_2020/
    credit: Land use 2020, Statistics Netherlands, rasterised by Object Vision
    files:
      bbg2020_LUSdemo_100m_agriculture.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_agriculture.tif: 1cd4c6c658b95f84f6377bb1694cd5081c1b005ee2f950f801ebef190f81a381
      bbg2020_LUSdemo_100m_buildinglot.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_buildinglot.tif: 45127faee8f0c55368183a8a0d4331abc017128bffccc693fdfcda53dba88b39
      bbg2020_LUSdemo_100m_exterior.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_exterior.tif: 3a81565b24580856539e455ce818bca410a34ea1de77be6043ace27c26d02f9b
      bbg2020_LUSdemo_100m_industrial.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_industrial.tif: ee442c65fa13faecb6e1c901d42fece7a4e682b60345e858350a16bd19cd85a7
      bbg2020_LUSdemo_100m_infrastructure.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_infrastructure.tif: 6c56c49992b4f112e94a6dd92b02fba1e3b301b1eb06d7350569b755cbc45115
      bbg2020_LUSdemo_100m_nature.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_nature.tif: 698876d354ed1c0612b1c7d2b5e93dcb94e7bd6c80ae580848df941d98df6a3c
      bbg2020_LUSdemo_100m_recreation.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_recreation.tif: 0f2b20c8b2e5aec707032063c53f1be30bbe7bad1dd88ed9d1665b175188325a
      bbg2020_LUSdemo_100m_residential.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_residential.tif: fba228915463d98b67539a935cf80f85cfca06244f40419fee161e4c0190c430
      bbg2020_LUSdemo_100m_water.tfw: df8ce91335a2aef1e06d4396ebafa1ac4819b32214aa53c2c5b1496ee9fe4472
      bbg2020_LUSdemo_100m_water.tif: 88b9601b51fafb9b526704b42e3324233173e9bedd59096c116e043cb4feb8fc
  provinces:
    url: https://raw.githubusercontent.com/Deltares/xugrid/ab6bac10240b50f9d82e8bb2aafebf25bb674c05/data/
    credit: Provinces of the Netherlands, from the xugrid sample data of Deltares
    files:
      provinces-nl.geojson: 7539318974d1d78f35e4c2987287aa81f5ff505f444a2e0f340d804f57c0f8e3
  tracts:
    url: https://raw.githubusercontent.com/abhatia08/geog803-fall2023/c4809d202b1972e70bd70706e19b16caa92015ed/derived_data/
    credit: Air temperature and land cover of US census tracts, compiled in the repository abhatia08/geog803-fall2023 (MIT licence)
    files:
      merged_data.csv: 04e9c9f4cc53f0eb0a7ea54b475dc4fe7942e0202ab6a240197443fd56bbe0bb
  tract_shapes:
    url: https://raw.githubusercontent.com/nprapps/heat-income/fd77571e71e3e4720487cfa06a6552d86af23522/data/output/analysis_out/final/simpl/
    credit: Outlines of US census tracts, from NPR's repository nprapps/heat-income
    files:
      atlanta.geojson: d0c8224ddc4ef88762ea3381ebaaabc14d1ea744bd68ab4deba267cdd7bd97ed
      baltimore.geojson: 9dcf6700f094262e4fc407deb19fc73822eb3ffd26203917e9000ebfe7ba69c1
      boise.geojson: db7953d8678f3d72365f5390efca0013480cc3637ec3c1520fd325f0c7500550
      boston.geojson: eb7eaf15e097c4da57a568bebc3b5a5d2fddb04681baa560e5d57742961a9b7b
      cincinnati.geojson: 2e427b52435e6d506ff4f0ceedc1c59295b7c783dee05ed04265fb894aacafc0
      columbus.geojson: 35e61ddbc3c8a6cfff5802d1349b52ce617ddc80f91ce173e73352b93fdd098c
      durham.geojson: 844f129f7e625d7e01696d1f7b865ef5edf91cb8762dc406d94a99f961e85e38
      henderson.geojson: 475f03b826789eccbfb03fe9a889c15993c7001e9b0618f1e3171c2be8414602
      jacksonville.geojson: 2d25ef6553c44bd439021ff679bf20996454034252e31abca59c3eb75986cdcb
      jersey-city.geojson: ae5d3356b20516931ed01673535e076b047e72d8d7067d7be4874b9afb2f9fec
      kansas.geojson: 0ff24f5f100c03209f5cd1e86eec4a1945a3c1e6b798dcf48574a6dcc95e7769
      las-vegas.geojson: 79e6306c9318cbaed04caf2d41a472fd22307c986f522f66c600bd77d128c7ae
      los-angeles.geojson: 5a49546f84d809cd85b66475944ed35c7be7a96c704b5987530bb0ccd4b1d723
      milwaukee.geojson: fe7d44f7157eae5dd85703d24309eb51664197d95d9b78e95744653f9877fd77
      nashville.geojson: 0135d829508259385d195d0a217c1cae843c128dc78810a75af0b49415821d13
      new-york.geojson: 7bc76dd838b99fd263c0a7682b3c258e356f382cbec6b79f7452cd512573b80b
      newark.geojson: 05af2cfed99f413404dfe5453ce86c1e7907a7979fcb6144a5af3ce9c7a970f9
      north-las-vegas.geojson: ffb5d662864e61e03ce431452e1873245688de198c6d2b4da9fd59077ece543a
      raleigh.geojson: fddfcde272d03f4dbad754edfeb0cf37c5f4211786353112ad7be25e0a2c37fe
      richmond.geojson: f789ee628a483586e2620eb033afc5f03ebef73879ced62dba0e7a7710bdc309
      san-diego.geojson: 753dd88f26efe0d96afac197028f1279cff747c1b5914fdc4be588d523f7235c
      san-francisco.geojson: 608d351fe643946d6058ec0ed8d9db671486e0494a48c4574befab4631a9c246
      seattle.geojson: 92fa011695d9cd4052372b8e164c1aae6c242c1259fec8f836ad996a34dc396d
      spokane.geojson: 3919631032e734c6df8f91533a63fcdc19c48209d81e9687aaf7639034f68bc5
