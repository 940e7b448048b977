image: nginx:1.27

inforce:
  image: inforce # the image that your controller runs
