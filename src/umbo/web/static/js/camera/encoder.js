// A worker that turns a frame into a JPEG. On the page's own thread, browsers put this off until they are idle.

self.onmessage = async ({ data: { bitmap, longestSide, quality }, ports: [reply] }) => {
  const scale = Math.min(1, longestSide / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.round(bitmap.width * scale), Math.round(bitmap.height * scale));
  canvas.getContext("2d", { alpha: false }).drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  reply.postMessage(await canvas.convertToBlob({ type: "image/jpeg", quality }));
};
