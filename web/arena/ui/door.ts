// What covers the game while the player is not in it: the title, and the news of the connection.
import { byId, show } from "../../inspector/dom.js";
import { explain, type Session } from "../session.js";

const headings = { refused: "Could not join", ended: "Disconnected" };

export class Door {
  readonly #session: Session;
  readonly #nickname = byId<HTMLInputElement>("nickname");

  constructor(session: Session) {
    this.#session = session;
    this.#nickname.value = session.nickname;
    byId("door").addEventListener("submit", (event) => {
      event.preventDefault();
      void session.join(this.#nickname.value.trim());
    });
    byId("leave").addEventListener("click", () => session.leave());
  }

  render(): void {
    const { state, client } = this.#session;
    const now = client?.stats().reconnecting ? "reconnecting" : state.is;
    if (document.body.dataset.state === now) return;
    document.body.dataset.state = now; // The style sheet shows what goes with it.
    show("waiting", now === "reconnecting" ? "Connection lost. Reconnecting…" : "Connecting…");
    show("trouble", "why" in state && headings[state.is]);
    show("why", "why" in state && explain(state.why));
    this.#nickname.focus();
  }
}
