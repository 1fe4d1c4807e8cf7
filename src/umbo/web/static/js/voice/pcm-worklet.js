// Turns the microphone's samples into 16 kHz, 16-bit PCM, a tenth of a second a message.
// It resamples by itself because Firefox cannot join a microphone to a context of another rate.

const RATE = 16000;
const CHUNK = RATE / 10;

registerProcessor("pcm", class extends AudioWorkletProcessor {
  chunk = new Int16Array(CHUNK);
  filled = 0;
  sum = 0;
  covered = 0; // how much of the next output sample is in `sum`, from 0 to 1

  process([[samples = []]]) {
    for (const sample of samples) {
      let left = RATE / sampleRate;
      while (this.covered + left >= 1) {
        const share = 1 - this.covered;
        this.emit(this.sum + sample * share);
        left -= share;
        this.sum = this.covered = 0;
      }
      this.sum += sample * left;
      this.covered += left;
    }
    return true;
  }

  emit(sample) {
    this.chunk[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
    if (this.filled === CHUNK) {
      this.port.postMessage(this.chunk.buffer);
      this.filled = 0;
    }
  }
});
