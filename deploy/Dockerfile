# No test builds this image. From the repository's root:
#   docker build -f deploy/Dockerfile -t weir .
#   docker run -e WEIR_ADMIN_TOKEN -p 127.0.0.1:7447:7447 -v "$PWD/rules:/rules:ro" -v weir:/data weir

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /weir ./cmd/weir && mkdir /data

# It has certificates and time zones, and no shell.
FROM gcr.io/distroless/static:nonroot
COPY --from=build /weir /weir
COPY --from=build --chown=nonroot:nonroot /data /data
VOLUME /data
EXPOSE 7447
ENTRYPOINT ["/weir"]
CMD ["serve", "/rules", "--data", "/data", "--listen", ":7447"]
