name: shop
database:
  url: jdbc:postgresql://postgres:5432/shop
  user: postgres
  password: ${DB_PASSWORD}
kafka:
  bootstrap.servers: kafka:9092
redis:
  uri: redis://redis:6379
admin:
  listen: 0.0.0.0:7070
  token: ${ADMIN_TOKEN}
caches:
  product:
    table: product
    warm: true
