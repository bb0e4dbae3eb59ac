// The WebSocket to the model. It opens again when it is lost, and matches answers to requests.

const RETRY_MILLISECONDS = 1500;

/** @template Message */
export class Connection {
  /** @type {WebSocket | null} */
  socket = null;
  /** For each request that has no answer yet, what takes its refusal. @type {Map<number, (refusal: string | null) => void>} */
  waiting = new Map();
  lastId = 0;

  /** @param {{onMessage: (message: Message) => void, onFrame: (bytes: ArrayBuffer) => void, onLost: () => void}} listeners */
  constructor(listeners) {
    this.listeners = listeners;
    this.open();
  }

  open() {
    this.socket = Object.assign(new WebSocket(`ws://${location.host}/live`), { binaryType: "arraybuffer" });
    this.socket.onmessage = ({ data }) => {
      if (typeof data !== "string") return this.listeners.onFrame(data);
      const message = JSON.parse(data);
      this.waiting.get(message.id)?.(message.message ?? null);
      this.waiting.delete(message.id);
      this.listeners.onMessage(message);
    };
    this.socket.onclose = () => {
      this.waiting.clear();
      this.listeners.onLost();
      setTimeout(() => this.open(), RETRY_MILLISECONDS);
    };
  }

  /** @param {object} command */
  send(command) {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(command));
  }

  /**
   * Gives the reason for a refusal, or null. It never ends if the connection is lost first.
   * @param {object} command
   * @returns {Promise<string | null>}
   */
  request(command) {
    const id = ++this.lastId;
    this.send({ ...command, id });
    return new Promise((resolve) => this.socket?.readyState === WebSocket.OPEN && this.waiting.set(id, resolve));
  }
}
