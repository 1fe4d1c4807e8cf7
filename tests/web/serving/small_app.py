"""A stand-in for the examination room, with one of each thing that the gate must guard."""

import httpx2
from fastapi import FastAPI, Request, WebSocket
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from websockets.sync.client import connect

from umbo.web.routes import voice
from umbo.web.serving import pairing_for

PATIENT = "Amina Okafor"


def small_app():
    app = FastAPI()
    app.include_router(voice.router)
    app.mount("/static", StaticFiles(packages=[("umbo.web", "static")]))
    app.get("/")(lambda: HTMLResponse("<!doctype html><title>Home</title><button>Listen</button>"))
    app.api_route("/patients", methods=["GET", "POST"])(lambda: PATIENT)

    @app.get("/study/{reader}/")
    def study(request: Request):
        return request.auth.name

    @app.get("/pairing")
    def pair(request: Request):
        pairing = pairing_for(request)
        return pairing and pairing.link

    @app.get("/broken")
    def broken(name: str):
        raise KeyError(name)

    @app.websocket("/live")
    async def live(socket: WebSocket):
        await socket.accept()
        await socket.send_text(PATIENT)
        await socket.close()

    return app


def client(**options):
    return httpx2.Client(**{"follow_redirects": True, "trust_env": False, "verify": False, **options})


def cookie_header(browser):
    return {"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in browser.cookies.jar)}


def web_socket(url, browser, **options):
    return connect(url.replace("http", "ws", 1), additional_headers=cookie_header(browser), proxy=None, **options)
