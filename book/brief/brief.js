// The brief's map: each cell's change under the chosen plan.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const COLOURS = ["#08519c", "#3182bd", "#6baed6", "#bdd7e7", "#fafafa", "#fcbba1", "#fc8161", "#de2d26", "#99000d"];
const PRINTED = 8; // places; the others would hide the cells until the map is zoomed in
const MIDDLE = 4, LEFT_OUT = "#777", NO_DATA = "#ece4d2";
// Unlike OpenStreetMap's own servers, this one's terms allow a page that is opened from disk.
const STREETS = "https://tiles.openfreemap.org/planet";
const CREDIT = '<a href="https://openfreemap.org">OpenFreeMap</a> © <a href="https://www.openmaptiles.org">OpenMapTiles</a>, ' +
  'data from <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a>';

// The wheel, and on a phone one finger, scroll the page until the map has been tapped.
const map = L.map("map", { preferCanvas: true, zoomSnap: 0.1, maxZoom: 19, scrollWheelZoom: false, dragging: !L.Browser.mobile });
map.on("click", () => { map.scrollWheelZoom.enable(); map.dragging.enable(); });
map.attributionControl.setPrefix(false);
L.control.scale({ imperial: false }).addTo(map);
const ground = L.geoJSON(data.area, { stroke: false, fillColor: NO_DATA, fillOpacity: 1, interactive: false });
const fit = () => map.invalidateSize().fitBounds(ground.getBounds(), { animate: false, padding: [4, 4] });
fit();
ground.addTo(map);

// Text goes in as text, since names are the user's.
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
const number = (value) => value.toFixed(data.decimals);
const amount = (value) => `${number(Math.abs(value))} ${data.unit} ${value > 0 ? data.more : data.less}`;
const range = (low, high) => low < 0 && high > 0
  ? `${number(-low)} ${data.less} to ${number(high)} ${data.more}`
  : [low, high].map(Math.abs).sort((a, b) => a - b).map(number).join(" to ");
let plan, streets;

function describe(index, at) {
  const [change, low, high, treated, why] = plan.cells[index];
  const lines = [
    change === null ? "No data" : low < high ? `${amount(change)} (${range(low, high)})` : "No change",
    why ? `Left out: ${why}.` : treated ? "Treated." : "Not treated.",
  ];
  const link = Object.assign(element("a", "Street map"), { target: "_blank", rel: "noopener" });
  link.href = `https://www.openstreetmap.org/?mlat=${at.lat}&mlon=${at.lng}#map=16/${at.lat}/${at.lng}`;
  const box = element("div", "");
  box.append(element("strong", data.districts[index] || ""), ...lines.map((line) => element("div", line)), link);
  map.openPopup(box, at);
}

const cells = data.cells.map((shape, index) =>
  L.GeoJSON.geometryToLayer(shape, { weight: 0.5, fillOpacity: 1, smoothFactor: 0 })
    .on("click", (event) => describe(index, event.latlng))
    .addTo(map));
const outlines = L.geoJSON(data.outlines, { color: "#333", weight: 0.8, fill: false, interactive: false }).addTo(map);

// A place is a dot where its number would cover a better one.
// A district is named where its name fits inside it, on a line that no numbered place covers.
const names = L.layerGroup().addTo(map), places = L.layerGroup().addTo(map);
function label() {
  const numbered = [];
  for (const place of places.getLayers()) {
    const at = map.project(place.getLatLng());
    const crowded = numbered.some((better) => better.distanceTo(at) < 17);
    place.getElement().classList.toggle("crowded", crowded);
    if (!crowded) numbered.push(at);
  }
  names.clearLayers();
  outlines.getLayers().forEach((outline, index) => {
    const bounds = outline.getBounds(), name = data.names[index];
    const width = map.project(bounds.getNorthEast()).x - map.project(bounds.getSouthWest()).x;
    if (width < 7 * name.length || !map.getBounds().intersects(bounds)) return;
    const middle = map.project(outline.getCenter());
    const covered = (lift) => places.getLayers().some((place) => {
      const { x, y } = map.project(place.getLatLng()).subtract(middle);
      return place.getElement().offsetWidth && Math.abs(x) < 3.2 * name.length + 8 && Math.abs(y + lift) < 15;
    });
    const lift = [0, 8, -8, 16, -16].find((lift) => !covered(lift));
    if (lift === undefined) return;
    const icon = L.divIcon({ html: element("span", name), className: "name", iconSize: [200, 14], iconAnchor: [100, 7 + lift] });
    names.addLayer(L.marker(outline.getCenter(), { icon, interactive: false, keyboard: false }));
  });
}
map.on("moveend", label);
map.on("zoomend", () => byId("map").classList.toggle("close", map.getZoom() > map.getBoundsZoom(ground.getBounds()) + 0.5));

// All plans share one scale, which a few extreme cells do not set.
const limit = Math.max(10 ** -data.decimals, ...data.plans.map(({ cells }) => {
  const sizes = cells.filter((cell) => cell[3]).map((cell) => Math.abs(cell[0])).sort((a, b) => a - b);
  return sizes[Math.floor(0.98 * sizes.length)] ?? 0;
}));
const ramp = element("i", "");
ramp.style.background = `linear-gradient(to right, ${COLOURS})`;
byId("scale").append(amount(-limit), ramp, amount(limit));

function colourOf([change, , , , why]) {
  if (why) return LEFT_OUT;
  if (change === null) return NO_DATA;
  return COLOURS[MIDDLE + Math.round(MIDDLE * Math.max(-1, Math.min(1, change / limit)))];
}

function show(chosen) {
  plan = data.plans[chosen];
  for (const part of document.querySelectorAll("[data-plan]")) part.hidden = part.dataset.plan != chosen;
  cells.forEach((cell, index) => cell.setStyle({ color: colourOf(plan.cells[index]) }));
  map.closePopup();
  places.clearLayers();
  plan.places.forEach((at, index) => {
    const icon = L.divIcon({ html: `${index + 1}`, className: index < PRINTED ? "place" : "place later", iconSize: [16, 16] });
    places.addLayer(L.marker(at, { icon, interactive: false, keyboard: false, zIndexOffset: 1000 - 40 * index }));
  });
  label();
}
show(0);
document.querySelector("nav")?.addEventListener("change", (event) => show(event.target.value));

// The tiles hold shapes, not pictures, in the layers of the OpenMapTiles schema.
function streetLayer({ tiles, maxzoom }) {
  const { PolygonSymbolizer, LineSymbolizer, LineLabelSymbolizer, CenteredTextSymbolizer } = protomapsL;
  const major = (zoom, { props }) => ["motorway", "trunk", "primary", "secondary"].includes(props.class);
  const text = { fill: "black", stroke: "white", width: 2, font: "11px sans-serif" };
  return protomapsL.leafletLayer({
    url: tiles[0], maxDataZoom: maxzoom, maxZoom: 19, attribution: CREDIT,
    paintRules: [
      { dataLayer: "water", symbolizer: new PolygonSymbolizer({ fill: "#b8c4cc" }) },
      { dataLayer: "building", minzoom: 15, symbolizer: new PolygonSymbolizer({ fill: "#ddd" }) },
      { dataLayer: "transportation", symbolizer: new LineSymbolizer({ color: "#555", width: 0.5 }) },
      { dataLayer: "transportation", filter: major, symbolizer: new LineSymbolizer({ color: "#333", width: 1.5 }) },
    ],
    labelRules: [
      { dataLayer: "place", symbolizer: new CenteredTextSymbolizer(text) },
      { dataLayer: "transportation_name", minzoom: 14, symbolizer: new LineLabelSymbolizer(text) },
    ],
  });
}

byId("streets").addEventListener("change", async ({ target: box }) => {
  try {
    const described = streets ? null : await (await fetch(STREETS)).json();
    streets ??= streetLayer(described);
    box.checked ? streets.addTo(map) : streets.remove();
  } catch {
    box.checked = false;
    byId("hint").textContent = "The streets could not be loaded.";
  }
  map.getPane("overlayPane").style.opacity = box.checked ? 0.55 : 1;
});

// Streets for another view would not arrive in time, so with them the map is printed as it stands.
addEventListener("beforeprint", () => {
  const { x, y } = map.closePopup().getSize();
  if (byId("streets").checked) {
    Object.assign(byId("map").style, { width: `${x}px`, height: `${y}px`, zoom: Math.min(680 / x, 360 / y) });
  } else {
    byId("map").classList.add("printing");
    fit();
  }
});
addEventListener("afterprint", () => {
  Object.assign(byId("map").style, { width: "", height: "", zoom: "" });
  byId("map").classList.remove("printing");
  if (!byId("streets").checked) fit();
});
