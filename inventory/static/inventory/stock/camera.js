// Scans with the camera. The server reads the codes in each picture.
const PAUSE_MS = 150;
const LONGEST_SIDE = 1280;
// A code counts again only after this many pictures in a row without it.
const PICTURES_AWAY = 4;

const form = document.getElementById("write");
const button = document.getElementById("camera-button");
const video = document.getElementById("camera");
const texts = document.getElementById("scan-texts").dataset;
const canvas = document.createElement("canvas");

async function codesInView() {
  if (!video.videoWidth) return [];
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  Object.assign(canvas, { width: video.videoWidth * scale, height: video.videoHeight * scale });
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  const response = await fetch(button.dataset.url, {
    method: "POST",
    headers: { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value },
    body: await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.8)),
    signal: AbortSignal.timeout(10_000),
  });
  const { codes } = await response.json();
  return codes;
}

async function watch(stream, onScan) {
  const lastSeenIn = new Map();
  for (let picture = 0; video.srcObject === stream; picture++) {
    const codes = await codesInView();
    const isRecent = (code) => picture - lastSeenIn.get(code) <= PICTURES_AWAY;
    // Only the code nearest to the middle is taken, as a shelf has many side by side.
    if (codes.length && !isRecent(codes[0]) && video.srcObject === stream) {
      lastSeenIn.set(codes[0], picture);
      onScan(codes[0]);
    }
    for (const code of codes.filter(isRecent)) lastSeenIn.set(code, picture);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}

function show(stream) {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  Object.assign(video, { srcObject: stream, hidden: !stream });
  button.setAttribute("aria-pressed", Boolean(stream));
}

export function setUpCamera(onScan) {
  button.addEventListener("click", async () => {
    if (video.srcObject) return show(null);
    scanner.unlockAudio();
    if (!navigator.mediaDevices) return scanner.answer(texts.cameraNeedsHttps, "refused");
    let stream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({
        video: { facingMode: "environment", width: { ideal: LONGEST_SIDE } },
      });
    } catch {
      return scanner.answer(texts.noCamera, "refused");
    }
    show(stream);
    watch(stream, onScan).catch(() => {
      show(null);
      scanner.answer(texts.cameraStopped, "refused");
    });
  });
  document.addEventListener("visibilitychange", () => document.hidden && show(null));
}
