// Numbers in a few characters.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const ROUGH = new Intl.NumberFormat("en", { notation: "compact" });

const formatNumber = (number) => COMPACT.format(number).replace("K", "k");
const formatCount = (count) => count.toLocaleString("en");
const formatRate = (rate) => ROUGH.format(rate).replace("K", "k");
const formatShare = (share) => `${Number((100 * share).toFixed(share > 0.99 || share < 0.01 ? 1 : 0))}%`;
const formatLoad = (load) => (load < 2 ? `${Math.round(100 * load)}%` : `${formatRate(load)}×`);

function formatSeconds(seconds) {
  if (seconds >= 1) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  return `${Number((seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0))} ms`;
}
