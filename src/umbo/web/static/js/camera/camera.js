// Open a camera, remember which, and say what to do when there is none.

import { gettext } from "../gettext.js";

const STORED = "umbo.camera";

const TROUBLES = {
  NotAllowedError: [
    gettext("The camera is blocked"),
    gettext("Allow it under the icon beside the browser's address, and in the computer's privacy settings. Then try again."),
  ],
  NotFoundError: [
    gettext("No camera found"),
    gettext("Plug in the otoscope and switch it on. You can also open a photo or clip."),
  ],
  NotReadableError: [
    gettext("The camera is busy"),
    gettext("Close any other program or tab that uses it, or plug it in again. Then try again."),
  ],
  OverconstrainedError: [
    gettext("The otoscope is not connected"),
    gettext("Plug in the camera that was used last time, or choose another one above."),
  ],
  Unplugged: [
    gettext("The camera was disconnected"),
    gettext("Check its cable and plug it in again. What was already captured is safe."),
  ],
  Insecure: [
    gettext("This address cannot use a camera"),
    gettext("Open Umbo with the link that it prints, or pair this device in Settings."),
  ],
};

/** A headline and advice, for the name of an error. */
export const troubleFor = (name) => TROUBLES[name] ?? TROUBLES.NotReadableError;

export const rememberCamera = (deviceId) => localStorage.setItem(STORED, deviceId);

/** A remembered camera that is missing is never replaced by another, which may be the one that faces the room. */
export async function openCamera() {
  if (!navigator.mediaDevices) throw new DOMException("", "Insecure");
  const remembered = localStorage.getItem(STORED);
  const which = remembered ? { deviceId: { exact: remembered } } : { facingMode: "environment" };
  return navigator.mediaDevices.getUserMedia({
    audio: false,
    video: { ...which, width: { ideal: 1280 }, resizeMode: "none", zoom: true },
  });
}

/** Fill a menu with the cameras, and mark the one that `track` comes from. */
export async function listCameras(menu, track) {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const cameras = devices.filter(({ kind }) => kind === "videoinput");
  const options = cameras.map(({ label, deviceId }, index) => new Option(label || gettext("Camera %(number)s", { number: index + 1 }), deviceId));
  menu.replaceChildren(...(track ? [] : [new Option(gettext("Choose a camera"), "none")]), ...options);
  menu.value = track?.getSettings().deviceId ?? "none";
  if (!track) menu.options[0].disabled = true;
  menu.hidden = cameras.length === 0;
}
