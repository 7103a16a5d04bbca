// The map's plane is Web Mercator in degrees: x is longitude, and runs on past 180 rather than jump.

const RADIANS = Math.PI / 180;
const TILE_PIXELS = 256;

export const toY = (latitude) =>
  Math.asinh(Math.tan(Math.max(-85, Math.min(85, latitude)) * RADIANS)) / RADIANS;
const toLatitude = (y) => Math.atan(Math.sinh(y * RADIANS)) / RADIANS;

// The x for this longitude that is nearest to `x`.
export const toX = (longitude, x) => longitude + 360 * Math.round((x - longitude) / 360);

// The largest of 1, 2, 5, 10, 20... that is no more than `value`.
function round(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [5, 2, 1].find((step) => step * power <= value * 1.0001);
}

function ticks(low, high, pixels, position, label) {
  const step = Math.min(30, round(((high - low) * 170) / pixels));
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const values = Array.from(
    { length: Math.ceil((high - low) / step) + 2 },
    (_, i) => (Math.floor(low / step) + i) * step
  );
  return { tickvals: values.map(position), ticktext: values.map((value) => label(value, digits)) };
}

const degrees = (value, digits, signs) =>
  `${Math.abs(value).toFixed(digits)}°${signs[Number(value < 0)]}`;

export const meridians = ([west, east], pixels) =>
  ticks(
    west,
    east,
    pixels,
    (x) => x,
    (x, digits) => degrees(toX(x, 0), digits, "EW")
  );

export const parallels = ([south, north], pixels) =>
  ticks(toLatitude(south), toLatitude(north), pixels, toY, (y, digits) => degrees(y, digits, "NS"));

// `scale` is degrees a pixel.
export function scaleBar(y, scale) {
  const metresAPixel = scale * 111320 * Math.cos(toLatitude(y) * RADIANS);
  const metres = round(metresAPixel * 110);
  return {
    pixels: metres / metresAPixel,
    text: metres < 1000 ? `${metres} m` : `${metres / 1000} km`,
  };
}

// The tiles that cover a view, as Plotly images.
export function tiles(template, [west, east], [south, north], scale) {
  const zoom = Math.max(0, Math.min(18, Math.round(Math.log2(360 / TILE_PIXELS / scale))));
  const across = 2 ** zoom;
  const size = 360 / across;
  const images = [];
  for (
    let row = Math.max(0, Math.floor((180 - north) / size));
    row < across && 180 - row * size > south;
    row++
  ) {
    for (let column = Math.floor((west + 180) / size); column * size - 180 < east; column++) {
      const x = ((column % across) + across) % across;
      images.push({
        source: template.replace("{z}", zoom).replace("{x}", x).replace("{y}", row),
        x: column * size - 180,
        y: 180 - row * size,
        sizex: size * 1.002,
        sizey: size * 1.002,
        xref: "x",
        yref: "y",
        sizing: "stretch",
        layer: "below",
        opacity: 0.85,
      });
    }
  }
  return images;
}
