// The feature steps of preprocessing/operations.py and calendar.py. A missing value is NaN.

const MILLISECONDS_PER_DAY = 86_400_000;
const EPOCH_WEEKDAY = 3; // 1970-01-01 was a Thursday
const clip = (value, lower, upper) => Math.min(Math.max(value, lower), upper);
const modulo = (value, period) => ((value % period) + period) % period;

// By the name of the Python function.
const OPERATIONS = {
  standardize: (value, offset, scale, fillValue) => (Number.isNaN(value) ? fillValue : (value - offset) / scale),
  flag_missing: (value) => Number(Number.isNaN(value)),
  apply_clip: clip,
  apply_asinh: (z, centre, width) => Math.asinh((z - centre) / width) * width,
  apply_segment: (z, start, length) => clip((z - start) / length, 0, 1),
};

// Returns a control's value as the model reads it: a date is a decimal year, or its phase in `cycle`.
function readNumber(control, value, cycle) {
  if (value === null) return NaN;
  if (control.type !== "date") return value;
  if (cycle === "weekday") return modulo(Math.floor(value / MILLISECONDS_PER_DAY) + EPOCH_WEEKDAY, 7);
  if (cycle === "hour") return modulo(value, MILLISECONDS_PER_DAY) / 3_600_000;
  const year = new Date(value).getUTCFullYear();
  const [start, end] = [year, year + 1].map((each) => new Date(0).setUTCFullYear(each));
  const decimalYear = year + (value - start) / (end - start);
  return cycle === "season" ? decimalYear % 1 : decimalYear;
}

function computeFeature(control, value, { cycle, steps }) {
  const applyStep = (z, [name, ...parameters]) => OPERATIONS[name](z, ...parameters);
  return steps.reduce(applyStep, readNumber(control, value, cycle));
}

// Returns the fractional index of `x` in the ascending `knots`, constant outside their range.
function locate(x, knots) {
  const next = knots.findIndex((knot) => knot > x);
  if (next <= 0) return next ? knots.length - 1 : 0;
  return next - 1 + (x - knots[next - 1]) / (knots[next] - knots[next - 1]);
}

// Linear interpolation of `getValue`, which takes integer indices.
function interpolate(position, getValue) {
  const index = Math.floor(position);
  const start = getValue(index);
  return position > index ? start + (position - index) * (getValue(index + 1) - start) : start;
}

