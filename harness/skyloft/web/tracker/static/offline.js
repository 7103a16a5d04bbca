// The service worker. When the gateway does not answer, it gives the files that chase mode kept.
const PATIENCE = 3000;

async function answer(request) {
  const kept = await caches.match(request.url, { ignoreSearch: true, ignoreVary: true });
  const fresh = fetch(request);
  if (!kept) {
    return fresh;
  }
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE, kept));
  const usable = (response) => (response.status < 500 ? response : kept);
  return Promise.race([fresh.then(usable, () => kept), late]);
}

self.addEventListener("fetch", (event) => {
  const path = event.request.url.replace(self.registration.scope, "");
  if (event.request.method === "GET" && /^($|\?|static\/|tiles\/world\/)/.test(path)) {
    event.respondWith(answer(event.request));
  }
});
